scorch_tests(report USES report)
