#include "views/precise/instruction_figures.h"

#include <algorithm>

#include "sources/ingest/ibs_events.h"
#include "views/precise/gather.h"

namespace scorch::precise {

bool tells_of_memory(const perfdata::Header& header) {
  const ingest::IbsEvents ibs(header);
  return std::ranges::any_of(header.events.all(), [&](const records::Event& event) {
    const bool has_source = (event.attr.sample_type & PERF_SAMPLE_DATA_SRC) != 0;
    return (has_source && event.attr.type != PERF_TYPE_SOFTWARE) || ibs.kind_of(event.attr) != ingest::IbsKind::none;
  });
}

Result<InstructionFigures> InstructionFigures::load(ingest::Recording& recording, const ingest::SampleFilter& filter) {
  SCORCH_ASSIGN(const Gathered gathered, gather(recording, filter, {.shared_lines = false}));
  const bool has_accesses = std::any_of(gathered.figures.begin(), gathered.figures.end(),
                                        [](const auto& entry) { return entry.first.subject == Subject::accesses; });
  const Subject subject = has_accesses ? Subject::accesses : Subject::fetches;

  InstructionFigures result;
  for (const auto& [place, figures] : gathered.figures) {
    if (place.subject != subject || !place.exact) continue;
    const CodeAddress& address = gathered.profile.locations[gathered.locations[place.site]].address;
    const Module& module = gathered.profile.modules[address.module];
    AccessSums& sums = result.sums_[{address.offset, address.generation, module.path, module.build_id}];
    sums.accesses += figures.samples;
    sums.misses += figures.misses;
    sums.latency_cycles += figures.latencies.sum();
    sums.timed_accesses += figures.latencies.count();
  }
  return result;
}

AccessSums InstructionFigures::at(const Module& module, const CodeAddress& address) const {
  const auto found = sums_.find({address.offset, address.generation, module.path, module.build_id});
  return found == sums_.end() ? AccessSums() : found->second;
}

}  // namespace scorch::precise
