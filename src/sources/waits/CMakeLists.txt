scorch_module(waits)
