scorch_module(pmclog USES binary perfdata records)
