scorch_tests(fleet USES fleet)
add_dependencies(fleet_tests scorch)
