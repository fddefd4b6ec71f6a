scorch_module(precise USES script)
