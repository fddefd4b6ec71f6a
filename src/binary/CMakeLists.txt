scorch_module(binary USES base)
