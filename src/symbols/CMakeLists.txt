scorch_module(symbols USES binary)
