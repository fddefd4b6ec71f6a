scorch_tests(waits USES waits)
