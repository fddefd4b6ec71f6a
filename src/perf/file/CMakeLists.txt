pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
scorch_module(file USES records PRIVATE PkgConfig::ZSTD)
