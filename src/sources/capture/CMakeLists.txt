scorch_module(capture)
