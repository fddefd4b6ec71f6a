scorch_tests(runtimes USES runtimes)
add_dependencies(runtimes_tests scorch)
