scorch_tests(annotate USES annotate ingest perfdata tui)
add_dependencies(annotate_tests scorch)
