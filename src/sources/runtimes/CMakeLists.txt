scorch_module(runtimes)
