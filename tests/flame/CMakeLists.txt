scorch_tests(flame USES flame)
add_dependencies(flame_tests scorch)
