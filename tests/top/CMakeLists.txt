scorch_tests(top USES top)
add_dependencies(top_tests scorch)
