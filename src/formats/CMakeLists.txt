scorch_module(formats USES analysis profile)
