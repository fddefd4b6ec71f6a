scorch_tests(top THREADED USES top)
add_dependencies(top_tests scorch)
