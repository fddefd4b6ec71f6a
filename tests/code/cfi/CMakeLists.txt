scorch_tests(cfi THREADED USES cfi)
