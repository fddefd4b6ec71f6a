// Loads a BPF socket filter named `multiplier`, attaches it to nothing, and has the kernel run it on a made-up packet.
//
// Usage: bpf_multiplier RUNS [READY-FILE]. The file is made once the program is loaded. With 0 runs it goes on for
// ever. The program takes some 24 KB, several times the page that tools allow to a symbol of unknown size.
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { multiplications = 6000 };

static struct bpf_insn program[multiplications + 2];

static long load(void) {
  size_t count = 0;
  program[count++] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1};
  while (count <= multiplications) {
    program[count++] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL | BPF_K, .dst_reg = BPF_REG_0, .imm = 11};
  }
  program[count++] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};

  // Before Linux 5.11 a program counts as locked memory, of which a profiler may have taken all.
  setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
  union bpf_attr request;
  memset(&request, 0, sizeof request);
  request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
  request.insn_cnt = count;
  request.insns = (unsigned long)program;
  request.license = (unsigned long)"none";
  memcpy(request.prog_name, "multiplier", sizeof "multiplier");
  return syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

int main(int argc, char** argv) {
  const long descriptor = argc < 2 ? -1 : load();
  if (descriptor < 0) return 1;
  if (argc > 2) fclose(fopen(argv[2], "w"));

  char packet[32] = {0};
  const long runs = strtol(argv[1], NULL, 10);
  for (long run = 0; runs == 0 || run < runs; ++run) {
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.test.prog_fd = descriptor;
    request.test.data_in = (unsigned long)packet;
    request.test.data_size_in = sizeof packet;
    request.test.repeat = 1000;
    if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request, sizeof request) != 0) return 1;
  }
  return 0;
}
