scorch_tests(profile USES profile)
