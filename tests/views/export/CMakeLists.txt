scorch_tests(export USES export)
