scorch_tests(capture THREADED USES capture)
