scorch_module(precise USES analysis formats ingest inspect process profile records symbols)
