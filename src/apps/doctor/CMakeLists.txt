scorch_module(doctor)
