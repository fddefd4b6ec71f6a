scorch_module(process)
