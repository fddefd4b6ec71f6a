scorch_module(capture USES bpf waits)
