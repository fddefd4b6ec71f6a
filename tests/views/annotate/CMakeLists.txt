scorch_tests(annotate USES annotate tui)
add_dependencies(annotate_tests scorch)
