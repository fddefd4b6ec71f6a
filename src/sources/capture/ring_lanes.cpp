#include "sources/capture/ring_lanes.h"

#include <algorithm>

namespace scorch::capture {

RingLanes::RingLanes(RingSet& rings, size_t count, const BpfSampling* bpf, RuntimeFrames* runtimes,
                     const records::EventTable& opened)
    : bpf_(bpf), parts_(rings.split(count)) {
  for (const std::unique_ptr<SampleSource>& part : parts_) {
    SampleSource* source = part.get();
    if (bpf != nullptr) source = joiners_.emplace_back(bpf->joiner_for(*source)).get();
    if (runtimes != nullptr) source = &runtimes->watch(*source, opened);
    sources_.push_back(source);
  }
}

uint64_t RingLanes::lost_with_bpf() const {
  uint64_t missing = bpf_ != nullptr ? bpf_->samples_taken() : 0;
  for (const std::unique_ptr<PieceJoiner>& joiner : joiners_) {
    missing -= std::min(missing, joiner->samples_seen());
  }
  return missing;
}

}  // namespace scorch::capture
