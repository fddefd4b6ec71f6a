scorch_module(unwind USES binary process records)
