scorch_tests(pmcstat USES pmcstat)
add_dependencies(pmcstat_tests scorch)
