pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
scorch_module(file USES records PRIVATE PkgConfig::ZSTD PkgConfig::DEFLATE)
