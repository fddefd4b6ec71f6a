scorch_module(ingest USES binary perfdata pmclog process profile records symbols unwind)
