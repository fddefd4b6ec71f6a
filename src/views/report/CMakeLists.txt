scorch_module(report USES table)
