#pragma once

#include <memory>

#include "sources/bpf/wait_tracer.h"
#include "sources/capture/piece_joiner.h"
#include "sources/capture/ring_set.h"

namespace scorch::capture {

/// The part in one capture of the BPF program that follows waits.
class BpfWaits {
 public:
  /// An event that the program writes messages to. It is still disabled.
  struct Output {
    FileDescriptor file;
    /// A SCORCH_OUTPUT_ value.
    size_t sort = 0;
  };

  /// Attaches the program, which does nothing until `set_window`. The caller must keep `outputs` open.
  static Result<BpfWaits> create(bpf::WaitTracer tracer, const CaptureOptions& options, const SystemLimits& limits,
                                 const Rings& rings, std::vector<Output>& outputs);

  /// The `sig_data` of the event that must mark the target's threads; 0 if all threads are followed.
  uint64_t mark() const { return control_.mark; }
  Result<> set_window(Timestamp start, Timestamp end);
  /// `rings` must outlive the result.
  std::unique_ptr<PieceJoiner> joiner_for(SampleSource& rings) const {
    return std::make_unique<PieceJoiner>(rings, ids_);
  }
  const bpf::WaitTracer& tracer() const { return tracer_; }

 private:
  bpf::WaitTracer tracer_;
  scorch_wait_control control_{};
  std::vector<FileDescriptor> piece_outputs_;
  PieceJoiner::Ids ids_;
};

}  // namespace scorch::capture
