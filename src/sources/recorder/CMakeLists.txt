scorch_module(recorder USES capture clickhouse heap ingest load runtimes)
