#include "sources/ingest/sample_stream.h"

#include <algorithm>

#include "sources/ingest/sample_matcher.h"
#include "sources/ingest/sample_resolver.h"
#include "sources/ingest/sample_sequencer.h"
#include "sources/ingest/timeline/wait_events.h"

namespace scorch::ingest {
namespace {

class SampleStreamer {
 public:
  SampleStreamer(Workspace& workspace, SampleMatcher matcher, SampleVisitor& visitor)
      : workspace_(workspace),
        matcher_(std::move(matcher)),
        code_matcher_(matcher_, workspace),
        visitor_(visitor),
        resolver_(workspace) {}

  bool add(const ParsedSample& sample, const OrderedRecord& item) {
    const records::Sample& fields = sample.fields;
    resolver_.select(sample);
    if (matcher_.judge(sample, item.events, resolver_.locator()) != SampleMatcher::Verdict::wanted) return true;
    const CodeAddress address = resolver_.leaf_of(sample);
    if (!code_matcher_.wants(address)) return true;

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
  Workspace& workspace_;
  SampleMatcher matcher_;
  CodeMatcher code_matcher_;
  SampleVisitor& visitor_;
  SampleResolver resolver_;
  std::vector<StackFrame> stack_;
  std::string comm_;
};

}  // namespace

Result<profile::Health> stream_samples(Recording& recording, const profile::Filter& filter, SampleVisitor& visitor) {
  for (const std::string_view made : made_event_names(recording.header().events)) {
    if (std::ranges::count(filter.events, made) == 0) continue;
    return fail("'{}' is worked out from the other events, and has no samples of its own. Leave out --event.", made);
  }
  SCORCH_ASSIGN(SampleMatcher matcher, SampleMatcher::create(filter, recording));
  const profile::FilterMatches& matches = matcher.matches();
  SampleStreamer streamer(recording.workspace(), std::move(matcher), visitor);
  bool goes_on = true;
  SampleSequencer sequencer(recording.machine());
  SCORCH_TRY(read_in_time_order(recording, [&](const OrderedRecord& item) {
    goes_on = sequencer.add(item, [&](const ParsedSample& sample) { return streamer.add(sample, item); });
    if (item.record.type() != records::RecordType::sample) visitor.on_record(item.record);
    return goes_on;
  }));

  profile::Health health{.warnings = recording.warnings()};
  sequencer.tally().add_to(health);
  if (goes_on) health.unmatched_items = matches.warnings();
  return health;
}

}  // namespace scorch::ingest
