scorch_module(annotate)
