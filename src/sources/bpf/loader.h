// The bridge to the code that bpftool generates, which is C that C++ does not accept.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// Descriptors, which the caller owns. The names are those in program/sampler.c.
struct scorch_bpf_files {
  int program;
  int controls;
  int rings;
};

/// Returns 0 or an `errno` value. `ring_count` is one more than the highest number of a CPU.
int scorch_bpf_load(unsigned ring_count, struct scorch_bpf_files* files);

#ifdef __cplusplus
}
#endif
