scorch_module(top)
