#pragma once

#include <cstdint>

#include "base/file.h"
#include "sources/bpf/runtime_map.h"
#include "sources/bpf/shared.h"

namespace scorch::bpf {

/// The program of program/sampler.c, loaded. Nothing is pinned, so it goes when its descriptors and events are closed.
class Sampler {
 public:
  /// Call `check_support` first. The error is a few words on why the kernel refuses.
  static Result<Sampler> load(int highest_cpu);

  Result<> configure(const scorch_control& control) const;
  /// `descriptor` is a PERF_COUNT_SW_BPF_OUTPUT event on that CPU.
  Result<> send_pieces_to(int cpu, int descriptor) const;
  /// Threads that inherit the event later inherit the program with it.
  Result<> attach(int descriptor) const;

  /// See `scorch_control`.
  uint64_t samples_taken() const;
  const RuntimeMap& runtimes() const { return runtimes_; }

 private:
  FileDescriptor program_;
  FileDescriptor controls_;
  FileDescriptor rings_;
  RuntimeMap runtimes_;
};

}  // namespace scorch::bpf
