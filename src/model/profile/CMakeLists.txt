scorch_module(profile)
