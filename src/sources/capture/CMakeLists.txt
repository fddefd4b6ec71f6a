scorch_module(capture USES bpf heap runtimes waits)
