scorch_module(counting USES kernel records)
