scorch_module(recorder USES capture clickhouse ingest load runtimes)
