scorch_module(capture USES ingest)
