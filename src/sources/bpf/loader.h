// The bridge to the code that bpftool generates, which is C that C++ does not accept.
#pragma once

#include "sources/bpf/shared.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Descriptors, which the caller owns. The names are those in program/sampler.c.
struct scorch_bpf_files {
  int program;
  int controls;
  int rings;
  int pythons;
};

/// Returns 0 or an `errno` value. `ring_count` is one more than the highest number of a CPU.
int scorch_bpf_load(unsigned ring_count, struct scorch_bpf_files* files);

/// The same for program/waits.c.
struct scorch_bpf_wait_files {
  int on_switch;
  int on_waking;
  int on_resuming;
  int controls;
  int threads;
  int pythons;
  /// By SCORCH_OUTPUT_ value.
  int outputs[SCORCH_OUTPUT_COUNT];
};

int scorch_bpf_load_waits(unsigned ring_count, struct scorch_bpf_wait_files* files);

#ifdef __cplusplus
}
#endif
