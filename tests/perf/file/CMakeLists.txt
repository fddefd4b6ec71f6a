pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
scorch_tests(file THREADED USES file PRIVATE PkgConfig::ZSTD)
