scorch_tests(recorder THREADED USES recorder)
