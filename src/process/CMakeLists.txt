scorch_module(process USES records)
