#include "sources/ingest/load_profile.h"

#include "sources/ingest/assemble.h"
#include "sources/ingest/count_samples.h"
#include "sources/ingest/distinct_addresses.h"
#include "sources/ingest/ibs_events.h"

namespace scorch::ingest {
namespace {

void warn_of_short_ibs_records(const Tally& tally, const perfdata::Header& header, profile::Health& health) {
  IbsEvents ibs(header);
  for (const auto& [key, samples] : tally.raw_sizes) {
    ibs.check_size(header.events[key.first].attr, key.second, samples);
  }
  for (std::string& warning : ibs.warnings()) {
    health.warnings.push_back(std::move(warning));
  }
}

}  // namespace

Result<profile::Profile> load_profile(Recording& recording, const profile::Detail& detail, const SampleFilter& filter) {
  CountingPlan plan{.detail = detail};
  // A stream may tell which build of a binary ran only after its samples.
  if (recording.reader().has_pipe_layout()) plan.detail.whole_functions = false;
  SCORCH_ASSIGN(plan.matcher, SampleMatcher::create(filter, recording));
  SCORCH_ASSIGN(CountedRecording counted, count_samples(recording, plan));

  profile::Profile profile =
      assemble_profile(std::move(counted.counts), plan, recording.header(), recording.workspace());
  profile.metadata.source = recording.options().path;
  profile.health.warnings = recording.warnings();
  counted.tally.add_to(profile.health);
  warn_of_short_ibs_records(counted.tally, recording.header(), profile.health);
  return profile;
}

Result<ByteBuffer> collect_names(Recording& recording) {
  const CountingPlan plan{.detail = {.stacks = true}, .addresses_only = true};
  SCORCH_ASSIGN(const CountedRecording counted, count_samples(recording, plan));

  const DistinctAddresses distinct =
      distinct_addresses(recording.machine().modules(), address_lists(counted.counts), recording.pool());
  return symbols::pack_names(recording.symbolizer(), distinct.modules, distinct.addresses, recording.pool());
}

}  // namespace scorch::ingest
