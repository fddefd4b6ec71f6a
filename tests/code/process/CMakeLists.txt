scorch_tests(process USES process)
