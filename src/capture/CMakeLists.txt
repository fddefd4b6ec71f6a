scorch_module(capture USES binary ingest kernel perfdata process records unwind)
