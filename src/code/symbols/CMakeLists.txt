find_library(SCORCH_IBERTY NAMES iberty REQUIRED)
scorch_module(symbols USES cfi dwarf elf store PRIVATE ${SCORCH_IBERTY})
