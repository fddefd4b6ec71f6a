scorch_tests(disassembly USES disassembly store)
