#pragma once

#include <array>
#include <vector>

#include "base/file.h"
#include "sources/bpf/runtime_map.h"
#include "sources/bpf/shared.h"

namespace scorch::bpf {

/// The program of program/waits.c, loaded. Nothing is pinned, so it goes when this does.
class WaitTracer {
 public:
  /// Call `check_support` first. The error is a few words on why the kernel refuses.
  static Result<WaitTracer> load(int highest_cpu);

  Result<> configure(const scorch_wait_control& control) const;
  /// `output` is a SCORCH_OUTPUT_ value, and `descriptor` a PERF_COUNT_SW_BPF_OUTPUT event on that CPU.
  Result<> send_to(size_t output, int cpu, int descriptor) const;
  /// From now on it runs at every switch and wake-up on the machine.
  Result<> attach();

  /// The threads that it follows. Any thread may ask, and gets each as it was at some time during the call.
  std::vector<scorch_thread> threads() const;
  const RuntimeMap& runtimes() const { return runtimes_; }

 private:
  FileDescriptor on_switch_;
  FileDescriptor on_waking_;
  FileDescriptor on_resuming_;
  FileDescriptor controls_;
  FileDescriptor threads_;
  RuntimeMap runtimes_;
  std::array<FileDescriptor, SCORCH_OUTPUT_COUNT> outputs_;
  std::vector<FileDescriptor> attachments_;
};

}  // namespace scorch::bpf
