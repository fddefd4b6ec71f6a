scorch_module(kernel USES records)
