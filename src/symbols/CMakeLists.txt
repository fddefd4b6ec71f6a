find_library(SCORCH_IBERTY NAMES iberty REQUIRED)
scorch_module(symbols USES binary PRIVATE ${SCORCH_IBERTY})
