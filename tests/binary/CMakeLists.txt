scorch_tests(binary THREADED USES binary)
