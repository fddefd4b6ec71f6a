scorch_tests(symbols THREADED USES symbols)
