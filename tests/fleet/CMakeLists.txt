scorch_tests(fleet THREADED USES fleet)
add_dependencies(fleet_tests scorch)
