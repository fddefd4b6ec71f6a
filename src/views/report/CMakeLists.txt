scorch_module(report)
