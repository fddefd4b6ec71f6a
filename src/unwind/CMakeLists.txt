find_library(ZYDIS Zydis REQUIRED)
scorch_module(unwind USES binary process records PRIVATE ${ZYDIS})
