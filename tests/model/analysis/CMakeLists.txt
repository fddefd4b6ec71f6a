scorch_tests(analysis USES analysis)
