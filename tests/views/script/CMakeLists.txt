scorch_tests(script USES script)
