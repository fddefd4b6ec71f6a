scorch_tests(store THREADED USES store)
