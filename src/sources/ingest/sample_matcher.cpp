#include "sources/ingest/sample_matcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "sources/ingest/core_kinds.h"
#include "sources/ingest/heap_events.h"
#include "sources/ingest/naming.h"
#include "sources/ingest/timeline/wait_events.h"
#include "sources/ingest/workspace.h"

namespace scorch::ingest {
namespace {

Result<> check_event_names(const profile::Filter& filter, const records::EventTable& events) {
  std::vector<std::string_view> names;
  for (const records::Event& event : events.all()) {
    names.emplace_back(event.name);
  }
  std::ranges::copy(made_event_names(events), std::back_inserter(names));
  const HeapEvents heap = HeapEvents::choose(events, 0, {}).value_or(HeapEvents());
  for (const profile::Event& event : heap.made) {
    names.emplace_back(event.name);
  }
  const std::optional<std::string_view> unknown = filter.unknown_event(names);
  if (unknown) return fail("the recording has no event '{}'. It has: {}.", *unknown, fmt::join(names, ", "));
  return {};
}

Result<profile::Filter::TimeRange> time_of_samples(const Recording& recording) {
  const perfdata::Features& features = recording.header().features;
  if (features.last_sample_time != 0)
    return profile::Filter::TimeRange{features.first_sample_time, features.last_sample_time};
  if (!recording.reader().can_reopen()) {
    return fail("a pipe does not say when it ends, so --time cannot take percentages. Give seconds, or save it first.");
  }

  SCORCH_ASSIGN(perfdata::Reader reader, recording.reader().reopen());
  profile::Filter::TimeRange range{UINT64_MAX, 0};
  for (;;) {
    SCORCH_ASSIGN(const std::optional<records::Chunk> chunk, reader.next_chunk());
    if (!chunk) return range.first <= range.last ? range : profile::Filter::TimeRange{0, 0};
    for (const records::RecordView record : records::RecordRange(chunk->bytes)) {
      if (record.type() != records::RecordType::sample) continue;
      const Timestamp time = chunk->events.time_of(record).value_or(0);
      range = {std::min(range.first, time), std::max(range.last, time)};
    }
  }
}

}  // namespace

std::string_view comm_text(const process::Machine& machine, process::CommId comm, Pid tid, std::string& storage) {
  if (comm != process::Machine::unnamed) return machine.comm(comm);
  storage = fmt::format(":{}", tid);
  return storage;
}

Result<SampleMatcher> SampleMatcher::create(const profile::Filter& filter, const Recording& recording) {
  SampleMatcher matcher;
  matcher.filter_ = filter;
  matcher.filter_.events = with_names_of_parts(filter.events, recording.header());
  for (profile::FilterItem& item : matcher.filter_.items) {
    item.filter.events = with_names_of_parts(item.filter.events, recording.header());
  }
  SCORCH_TRY(check_event_names(matcher.filter_, recording.header().events));
  if (!filter.time_shares.empty()) {
    SCORCH_ASSIGN(const profile::Filter::TimeRange whole, time_of_samples(recording));
    matcher.filter_.resolve_time_shares(whole);
  }
  matcher.tests_samples_ = filter.tests_samples();
  matcher.matches_ = std::make_shared<profile::FilterMatches>(matcher.filter_);
  return matcher;
}

SampleMatcher::Verdict SampleMatcher::test(const ParsedSample& sample, const records::EventTable& events,
                                           const process::Locator& locator) const {
  const records::Sample& fields = sample.fields;
  std::string storage;
  profile::Filter::Sample facts{.event = events[sample.event].name,
                                .comm = comm_text(locator.machine(), locator.thread().comm, fields.tid, storage),
                                .pid = fields.pid,
                                .tid = fields.tid,
                                .cpu = fields.cpu,
                                .level = fields.level,
                                .time = fields.time};
  // A wait's sample has the time of its end, but belongs to every range that it reaches into.
  if (!filter_.times.empty() && records::has_wait_notes(events[sample.event])) {
    const Nanoseconds length = records::parse_wait_note(fields.raw).value_or(records::WaitNote()).length;
    for (const profile::Filter::TimeRange& range : filter_.times) {
      if (range.last < fields.time && fields.time - range.last < length) facts.time = range.last;
    }
  }
  matches_->note(facts);
  return filter_.judge(facts);
}

bool CodeMatcher::wants(const CodeAddress& sampled) {
  if (!filter_.tests_code()) return true;
  const auto [entry, is_new] = verdicts_.try_emplace(sampled);
  if (is_new) {
    const Module& module = workspace_.machine.modules()[sampled.module];
    std::string symbol;
    const profile::Function function =
        filter_.symbols.empty() ? profile::Function()
                                : function_at(workspace_.symbolizer.names_for(module), module, sampled, symbol);
    matches_.note_code(module, function);
    entry->second = filter_.wants_code(module, function);
    if (filter_.sees_inlined && !filter_.symbols.empty()) entry->second |= wants_inlined(module, sampled);
  }
  return entry->second;
}

bool CodeMatcher::wants_inlined(const Module& module, const CodeAddress& sampled) {
  std::vector<symbols::SourceFrame> frames;
  workspace_.symbolizer.names_for(module).append_source(sampled, frames);
  bool is_wanted = false;
  for (const symbols::SourceFrame& frame : frames) {
    if (frame.function.empty()) continue;
    const std::string symbol = symbols::demangled(frame.function);
    const profile::Function function{.symbol = symbol, .module = sampled.module, .linkage_name = frame.function};
    matches_.note_code(module, function);
    is_wanted |= filter_.wants_code(module, function);
  }
  return is_wanted;
}

}  // namespace scorch::ingest
