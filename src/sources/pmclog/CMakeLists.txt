scorch_module(pmclog)
