scorch_tests(counting USES counting)
add_dependencies(counting_tests scorch)
