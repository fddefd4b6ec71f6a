scorch_module(analysis USES profile)
