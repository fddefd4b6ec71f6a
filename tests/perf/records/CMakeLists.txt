scorch_tests(records USES records)
