scorch_module(load USES clickhouse ingest)
