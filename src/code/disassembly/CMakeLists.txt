find_library(ZYDIS Zydis REQUIRED)
scorch_module(disassembly PRIVATE ${ZYDIS})
# Capstone is loaded on first use. Its macros must not reach the other files.
set_source_files_properties(disassemble_aarch64.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The portable build replaces this file, which therefore needs an object of its own.
set_source_files_properties(disassemble_x86_64.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
