#include "sources/ingest/load_profile.h"

#include "base/text.h"
#include "sources/ingest/assemble.h"
#include "sources/ingest/core_kinds.h"
#include "sources/ingest/count_samples.h"
#include "sources/ingest/distinct_addresses.h"
#include "sources/ingest/ibs_events.h"
#include "sources/ingest/stored_metrics.h"

namespace scorch::ingest {
namespace {

UndecodedIbs short_ibs_records(const Tally& tally, const perfdata::Header& header) {
  IbsEvents ibs(header);
  for (const auto& [key, samples] : tally.raw_sizes) {
    ibs.check_size(header.events[key.first].attr, key.second, samples);
  }
  return ibs.undecoded();
}

void warn_of_ibs_problems(const Tally& tally, const perfdata::Header& header, profile::Profile& profile) {
  if (profile.detail.subject == profile::Subject::branches) return;
  std::vector<std::string>& warnings = profile.health.warnings;
  const bool were_decoded = profile.detail.subject == profile::Subject::memory;
  for (std::string& warning : (were_decoded ? tally.undecoded_ibs : short_ibs_records(tally, header)).warnings()) {
    warnings.push_back(std::move(warning));
  }
  if (tally.ibs_ops_with_skid == 0) return;
  warnings.push_back(
      fmt::format("the processor flagged the instruction address of {} IBS sample(s) as invalid, so they count where "
                  "the interrupt came instead.",
                  with_separators(tally.ibs_ops_with_skid)));
}

}  // namespace

Result<profile::Profile> load_profile(Recording& recording, const profile::Detail& detail,
                                      const profile::Filter& filter, std::span<const std::string> fields) {
  CountingPlan plan{.header = recording.header(), .detail = detail, .fields = fields};
  // A stream tells the formats of its tracepoints only as it is read.
  if (!recording.reader().has_pipe_layout()) SCORCH_TRY(FieldReader::check(recording.header(), fields));
  // A stream may tell which build of a binary ran only after its samples.
  if (recording.reader().has_pipe_layout()) plan.detail.whole_functions = false;
  if (detail.command_lines) recording.machine().keep_process_log();
  SCORCH_ASSIGN(plan.waits, WaitEvents::choose(recording.header().events, detail, filter));
  const size_t event_count = recording.header().events.size() + (plan.waits ? plan.waits->made.size() : 0);
  plan.heap = HeapEvents::choose(recording.header().events, event_count, filter);
  SCORCH_ASSIGN(plan.matcher, SampleMatcher::create(filter, recording));
  SCORCH_ASSIGN(CountedRecording counted, count_samples(recording, plan));
  if (recording.reader().has_pipe_layout()) SCORCH_TRY(FieldReader::check(recording.header(), fields));

  profile::Profile profile = assemble_profile(std::move(counted.counts), plan, recording.workspace());
  profile.metadata.source = recording.options().path;
  profile.health.warnings = recording.warnings();
  profile.health.stopped_early = recording.reader().was_stopped_early();
  profile.health.may_lack_samples = recording.may_lack_samples();
  counted.tally.add_to(profile.health);
  warn_of_ibs_problems(counted.tally, recording.header(), profile);
  add_up_core_kinds(recording.header(), filter.events, profile);
  if (filter.events.empty()) add_stored_metrics(recording.header(), profile);
  return profile;
}

Result<ByteBuffer> collect_names(Recording& recording) {
  const CountingPlan plan{.header = recording.header(), .detail = {.stacks = true}, .addresses_only = true};
  SCORCH_ASSIGN(const CountedRecording counted, count_samples(recording, plan));

  const DistinctAddresses distinct =
      distinct_addresses(recording.machine().modules(), address_lists(counted.counts), recording.pool());
  return symbols::pack_names(recording.symbolizer(), distinct.modules, distinct.addresses, recording.pool());
}

}  // namespace scorch::ingest
