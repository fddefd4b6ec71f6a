scorch_module(unwind USES cfi elf process store symbols)
