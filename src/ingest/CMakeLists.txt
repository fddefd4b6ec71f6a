scorch_module(ingest USES binary perfdata process profile records symbols unwind)
