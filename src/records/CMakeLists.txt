scorch_module(records USES base)
