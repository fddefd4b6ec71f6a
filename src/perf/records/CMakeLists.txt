scorch_module(records)
