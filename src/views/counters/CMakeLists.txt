scorch_module(counters)
