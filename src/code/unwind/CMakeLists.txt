find_library(ZYDIS Zydis REQUIRED)
scorch_module(unwind USES cfi elf process store PRIVATE ${ZYDIS})
