pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
pkg_check_modules(section_codecs REQUIRED IMPORTED_TARGET GLOBAL libdeflate liblzma libzstd zlib)
scorch_module(binary USES base PRIVATE PkgConfig::elfutils PkgConfig::section_codecs)
