pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
scorch_tests(perfdata THREADED USES perfdata records base PRIVATE PkgConfig::ZSTD)
