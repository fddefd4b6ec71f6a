scorch_module(top USES analysis annotate binary capture formats ingest kernel perfdata profile records symbols tui)
