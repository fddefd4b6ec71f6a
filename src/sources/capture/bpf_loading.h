#pragma once

#include <future>
#include <optional>
#include <string>

#include "sources/bpf/wait_tracer.h"
#include "sources/capture/bpf_sampling.h"

namespace scorch::capture {

/// Settles whether a capture samples with BPF, and if not, why. The program loads on another thread between `start` and
/// `finish`, while the rings are made. With `BpfUse::always`, every obstacle is an error.
class BpfLoading {
 public:
  /// `specs` are as for `bpf_roles`.
  Result<> start(std::span<const kernel::EventSpec> specs, const CaptureOptions& options);
  /// Whether stacks will be copied into rings of this size, provided that the program loads.
  bool expects_copies(size_t ring_bytes) const;
  /// Has `specs` take their roles, if the program is used.
  Result<std::optional<BpfSampling>> finish(std::span<kernel::EventSpec> specs, const Rings& rings);

  /// After `finish`: the program for waits, if it is wanted and the kernel took it.
  Result<std::optional<bpf::WaitTracer>> take_wait_tracer();

  /// Whether the events have taken their roles, so that a later failure may be the program's.
  bool is_in_use() const { return is_in_use_; }
  /// A few words. Empty if the program was not wanted, or would have had nothing to do.
  const std::string& obstacle() const { return obstacle_; }

 private:
  Result<> go_without(const std::string& obstacle);

  bool is_forced_ = false;
  std::vector<BpfRole> roles_;
  std::future<Result<bpf::Sampler>> sampler_;
  std::future<Result<bpf::WaitTracer>> wait_tracer_;
  bool is_in_use_ = false;
  std::string obstacle_;
};

}  // namespace scorch::capture
