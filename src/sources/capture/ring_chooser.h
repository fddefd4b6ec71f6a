#pragma once

#include <string>
#include <vector>

#include "sources/capture/bpf_loading.h"
#include "sources/capture/ring_set.h"

namespace scorch::capture {

/// What rings of some size mean for the events.
struct RingFit {
  /// With the stack size and the rate that suit the rings, wherever the user did not choose those.
  std::vector<kernel::EventSpec> specs;
  /// The largest of the kernel's copies of a stack.
  uint32_t stack_size = 0;
  /// How to get rings that hold the largest stacks, and ones that hold more samples.
  RingAdvice stack_advice;
  RingAdvice loss_advice;
  /// What the size costs, with the fix. Empty if nothing.
  std::string warning;
};

/// Gets the best rings that the kernel grants, and fits the events to them.
class RingChooser {
 public:
  /// The first three must outlive this. `specs` may take their roles in BPF between the two calls.
  RingChooser(const CaptureOptions& options, const SystemLimits& limits, const std::vector<kernel::EventSpec>& specs,
              std::vector<int> online_cpus, std::vector<int> sampled_cpus);

  /// Tries ever smaller ones. The error is the kernel's last refusal.
  Result<Rings> create(const BpfLoading& loading) const;
  /// Fails if the rings cannot hold the stacks that the user asked for.
  Result<RingFit> fit_events(const RingSizes& sizes) const;

 private:
  std::vector<kernel::EventSpec> fitted_to_ring(size_t ring_bytes) const;

  const CaptureOptions& options_;
  const SystemLimits& limits_;
  const std::vector<kernel::EventSpec>& specs_;
  std::vector<int> online_cpus_;
  std::vector<int> sampled_cpus_;
  RingRequest request_;
};

}  // namespace scorch::capture
