scorch_module(store USES elf)
