scorch_tests(clickhouse THREADED USES clickhouse)
add_dependencies(clickhouse_tests scorch)
