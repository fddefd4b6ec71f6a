scorch_tests(bpf USES bpf)
