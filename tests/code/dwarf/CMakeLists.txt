scorch_tests(dwarf THREADED USES dwarf)
