scorch_module(annotate USES analysis binary formats profile symbols)
