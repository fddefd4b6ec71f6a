scorch_module(table)
