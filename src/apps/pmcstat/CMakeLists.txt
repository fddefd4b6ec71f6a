scorch_module(pmcstat)
