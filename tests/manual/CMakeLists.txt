scorch_tests(manual USES cli)
add_dependencies(manual_tests manual scorch)
