scorch_tests(clickhouse THREADED USES clickhouse ingest)
add_dependencies(clickhouse_tests scorch)
