scorch_tests(tui USES tui)
