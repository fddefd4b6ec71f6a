scorch_module(capture USES bpf runtimes waits)
