scorch_tests(unwind USES unwind)
