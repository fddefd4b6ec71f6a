pkg_check_modules(traceevent REQUIRED IMPORTED_TARGET libtraceevent)
scorch_module(inspect USES binary ingest perfdata process profile records symbols PRIVATE PkgConfig::traceevent)
