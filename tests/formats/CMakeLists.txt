scorch_tests(formats USES formats)
