scorch_tests(elf THREADED USES elf)
