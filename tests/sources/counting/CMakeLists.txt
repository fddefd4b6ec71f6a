scorch_tests(counting USES counting counters)
add_dependencies(counting_tests scorch)
