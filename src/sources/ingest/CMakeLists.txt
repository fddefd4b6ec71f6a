scorch_module(ingest USES pmclog waits)
