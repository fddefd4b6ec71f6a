scorch_module(profile USES base)
