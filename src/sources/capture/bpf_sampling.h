#pragma once

#include <memory>

#include "sources/bpf/sampler.h"
#include "sources/capture/bpf_plan.h"
#include "sources/capture/piece_joiner.h"
#include "sources/capture/ring_set.h"

namespace scorch::capture {

/// The BPF program's part in one capture, and the events that only serve it.
class BpfSampling {
 public:
  /// `roles` is by event, and `specs` have taken theirs.
  static Result<BpfSampling> create(bpf::Sampler sampler, std::vector<BpfRole> roles,
                                    std::span<const kernel::EventSpec> specs, const Rings& rings);

  std::span<const BpfRole> roles() const { return roles_; }
  /// 0 if no event's stacks are copied.
  uint32_t largest_copy() const { return largest_copy_; }
  /// The `sig_data` of the event that must mark the target's threads, for the events on whole CPUs.
  uint64_t mark() const { return mark_; }

  /// Has a descriptor of `event` run the program, if its role asks for that.
  Result<> attach(size_t event, int descriptor, int cpu);
  /// Once all events are attached. `rings` must outlive the result.
  std::unique_ptr<PieceJoiner> joiner_for(SampleSource& rings) const {
    return std::make_unique<PieceJoiner>(rings, ids_);
  }
  uint64_t samples_taken() const { return sampler_.samples_taken(); }
  const bpf::RuntimeMap& runtimes() const { return sampler_.runtimes(); }

 private:
  Result<> open_outputs(const RingSet& rings);

  bpf::Sampler sampler_;
  std::vector<BpfRole> roles_;
  uint64_t mark_ = 0;
  uint32_t largest_copy_ = 0;
  std::vector<FileDescriptor> outputs_;
  PieceJoiner::Ids ids_;
};

}  // namespace scorch::capture
