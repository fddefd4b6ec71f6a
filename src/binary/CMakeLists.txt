# Only the constants in dwarf.h are used.
pkg_check_modules(elfutils REQUIRED libdw)
pkg_check_modules(section_codecs REQUIRED IMPORTED_TARGET GLOBAL libdeflate liblzma libzstd zlib)
find_library(ZYDIS Zydis REQUIRED)
scorch_module(binary USES base PRIVATE PkgConfig::section_codecs ${ZYDIS})
# Capstone is loaded on first use. Its macros must not reach the other files.
set_source_files_properties(disassemble_aarch64.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
