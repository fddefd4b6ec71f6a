#pragma once

#include <memory>
#include <vector>

#include "sources/capture/bpf_sampling.h"
#include "sources/capture/runtime_frames.h"

namespace scorch::capture {

/// The rings for samples, divided among the lanes of the drain. Each lane has its own of the steps that look at
/// records as they are read.
class RingLanes {
 public:
  /// `bpf` and `runtimes` may be null. All arguments must outlive this.
  RingLanes(RingSet& rings, size_t count, const BpfSampling* bpf, RuntimeFrames* runtimes,
            const records::EventTable& opened);

  /// What the drain should read. There is at least one.
  const std::vector<SampleSource*>& sources() const { return sources_; }
  /// The samples that the BPF program took and that never arrived. Only once sampling and reading have stopped.
  uint64_t lost_with_bpf() const;

 private:
  const BpfSampling* bpf_;
  std::vector<std::unique_ptr<SampleSource>> parts_;
  std::vector<std::unique_ptr<PieceJoiner>> joiners_;
  std::vector<SampleSource*> sources_;
};

}  // namespace scorch::capture
