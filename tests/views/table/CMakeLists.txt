scorch_tests(table USES table)
