scorch_module(perfdata USES records)
