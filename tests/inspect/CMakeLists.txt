scorch_tests(inspect USES inspect)
