#include "sources/ingest/sample_stream.h"

#include "sources/ingest/distinct_addresses.h"
#include "sources/ingest/naming.h"
#include "sources/ingest/sample_matcher.h"
#include "sources/ingest/sample_resolver.h"
#include "sources/ingest/sample_sequencer.h"

namespace scorch::ingest {
namespace {

class SampleStreamer {
 public:
  SampleStreamer(Workspace& workspace, SampleMatcher matcher, SampleVisitor& visitor)
      : workspace_(workspace), matcher_(std::move(matcher)), visitor_(visitor), resolver_(workspace) {}

  bool add(const ParsedSample& sample, const OrderedRecord& item) {
    const records::Sample& fields = sample.fields;
    resolver_.select(sample);
    if (matcher_.judge(sample, item.events, resolver_.locator()) != SampleMatcher::Verdict::wanted) return true;
    const CodeAddress address = resolver_.locate(fields.level, fields.ip);
    if (matcher_.tests_code() && !wants_code(address)) return true;

    const unwind::CallChain chain = resolver_.chain_of(sample);
    stack_.clear();
    chain.for_each_frame(fields.level, [&](const unwind::Frame& frame) {
      stack_.push_back({frame.address, resolver_.locate(frame), frame.level});
    });
    return visitor_.on_sample(
        {.event = sample.event,
         .period = sample.period,
         .sample = fields,
         .record = item.record,
         .comm = comm_text(workspace_.machine, resolver_.locator().thread().comm, fields.tid, comm_),
         .address = address,
         .stack = stack_,
         .end = chain.end,
         .locator = resolver_.locator()});
  }

 private:
  bool wants_code(const CodeAddress& address) {
    const auto [entry, is_new] = wanted_code_.try_emplace(address);
    if (is_new) {
      const Module& module = workspace_.machine.modules()[address.module];
      entry->second = matcher_.wants_module(module) &&
                      (!matcher_.tests_symbols() ||
                       matcher_.wants_symbol(function_name_at(workspace_.symbolizer.names_for(module), address)));
    }
    return entry->second;
  }

  Workspace& workspace_;
  SampleMatcher matcher_;
  SampleVisitor& visitor_;
  SampleResolver resolver_;
  std::vector<StackFrame> stack_;
  std::string comm_;
  HashMap<CodeAddress, bool> wanted_code_;
};

}  // namespace

Result<profile::Health> stream_samples(Recording& recording, const SampleFilter& filter, SampleVisitor& visitor) {
  SCORCH_ASSIGN(SampleMatcher matcher, SampleMatcher::create(filter, recording));
  SampleStreamer streamer(recording.workspace(), std::move(matcher), visitor);
  SampleSequencer sequencer(recording.machine());
  SCORCH_TRY(read_in_time_order(recording, [&](const OrderedRecord& item) {
    const bool goes_on = sequencer.add(item, [&](const ParsedSample& sample) { return streamer.add(sample, item); });
    if (item.record.type() != records::RecordType::sample) visitor.on_record(item.record);
    return goes_on;
  }));

  profile::Health health{.warnings = recording.warnings()};
  sequencer.tally().add_to(health);
  return health;
}

profile::Profile name_addresses(Recording& recording, std::span<const CodeAddress> addresses,
                                const profile::Detail& detail, std::vector<profile::LocationId>& locations) {
  DistinctAddresses distinct = distinct_addresses(recording.machine().modules(), {&addresses, 1}, recording.pool());
  locations.clear();
  for (const uint32_t index : distinct.indexes) {
    locations.push_back(static_cast<profile::LocationId>(index));
  }
  profile::Profile profile{.detail = detail, .modules = std::move(distinct.modules)};
  profile.label_sets.add({});
  name_locations(profile, distinct.addresses, recording.symbolizer(), recording.pool());
  return profile;
}

}  // namespace scorch::ingest
