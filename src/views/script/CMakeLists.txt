pkg_check_modules(traceevent REQUIRED IMPORTED_TARGET libtraceevent)
scorch_module(script PRIVATE PkgConfig::traceevent)
