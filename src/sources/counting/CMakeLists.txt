scorch_module(counting)
