scorch_tests(pmclog USES pmclog)
