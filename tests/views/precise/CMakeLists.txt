scorch_tests(precise USES precise cli)
add_dependencies(precise_tests scorch)
