scorch_tests(base THREADED USES base)
