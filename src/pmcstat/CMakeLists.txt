scorch_module(pmcstat USES analysis binary capture counting formats ingest kernel perfdata pmclog process profile records
                           symbols tui)
