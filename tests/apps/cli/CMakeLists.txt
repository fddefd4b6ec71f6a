# These run the scorch binary as a user would.
scorch_tests(cli USES cli)
add_dependencies(cli_tests scorch)
