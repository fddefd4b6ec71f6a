pkg_check_modules(section_codecs REQUIRED IMPORTED_TARGET GLOBAL libdeflate liblzma libzstd zlib)
scorch_module(elf PRIVATE PkgConfig::section_codecs)
