#include "sources/ingest/sample_matcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "sources/ingest/filter_rules.h"

namespace scorch::ingest {
namespace {

Result<> check_event_names(const SampleFilter& filter, const records::EventTable& events) {
  std::vector<std::string_view> names;
  for (const records::Event& event : events.all()) {
    names.emplace_back(event.name);
  }
  for (const std::string& wanted : filter.events) {
    if (std::ranges::none_of(names, [&](std::string_view name) { return names_event(wanted, name); })) {
      return fail("the recording has no event '{}'. It has: {}.", wanted, fmt::join(names, ", "));
    }
  }
  return {};
}

Result<SampleFilter::TimeRange> time_of_samples(const Recording& recording) {
  const perfdata::Features& features = recording.header().features;
  if (features.last_sample_time != 0)
    return SampleFilter::TimeRange{features.first_sample_time, features.last_sample_time};
  if (!recording.reader().can_reopen()) {
    return fail("a pipe does not say when it ends, so --time cannot take percentages. Give seconds, or save it first.");
  }

  SCORCH_ASSIGN(perfdata::Reader reader, recording.reader().reopen());
  SampleFilter::TimeRange range{UINT64_MAX, 0};
  for (;;) {
    SCORCH_ASSIGN(const std::optional<records::Chunk> chunk, reader.next_chunk());
    if (!chunk) return range.first <= range.last ? range : SampleFilter::TimeRange{0, 0};
    for (const records::RecordView record : records::RecordRange(chunk->bytes)) {
      if (record.type() != records::RecordType::sample) continue;
      const Timestamp time = chunk->events.time_of(record).value_or(0);
      range = {std::min(range.first, time), std::max(range.last, time)};
    }
  }
}

/// Shares that meet divide the samples between them, and leave none in both.
SampleFilter::TimeRange part_of(SampleFilter::TimeRange whole, SampleFilter::TimeShare share) {
  const auto at = [&](double part) {
    return whole.first + static_cast<Nanoseconds>(static_cast<long double>(whole.last - whole.first) * part);
  };
  return {at(share.first), share.last >= 1 ? whole.last : std::max<Timestamp>(at(share.last), 1) - 1};
}

}  // namespace

std::string_view comm_text(const process::Machine& machine, process::CommId comm, Pid tid, std::string& storage) {
  if (comm != process::Machine::unnamed) return machine.comm(comm);
  storage = fmt::format(":{}", tid);
  return storage;
}

Result<SampleMatcher> SampleMatcher::create(const SampleFilter& filter, const Recording& recording) {
  SCORCH_TRY(check_event_names(filter, recording.header().events));
  SampleMatcher matcher;
  matcher.filter_ = filter;
  if (!filter.time_shares.empty()) {
    SCORCH_ASSIGN(const SampleFilter::TimeRange whole, time_of_samples(recording));
    for (const SampleFilter::TimeShare& share : filter.time_shares) {
      matcher.filter_.times.push_back(part_of(whole, share));
    }
  }
  matcher.tests_samples_ =
      !(filter.events.empty() && filter.comms.empty() && filter.pids.empty() && filter.tids.empty() &&
        filter.cpus.empty() && filter.levels.empty() && matcher.filter_.times.empty());
  return matcher;
}

SampleMatcher::Verdict SampleMatcher::test(const ParsedSample& sample, const records::EventTable& events,
                                           const process::Locator& locator) const {
  const records::Sample& fields = sample.fields;
  const auto is_its_event = [&](const std::string& wanted) { return names_event(wanted, events[sample.event].name); };
  const auto holds_it = [&](SampleFilter::TimeRange range) {
    return fields.time >= range.first && fields.time <= range.last;
  };
  const bool in_scope = (filter_.events.empty() || std::ranges::any_of(filter_.events, is_its_event)) &&
                        (filter_.times.empty() || std::ranges::any_of(filter_.times, holds_it)) &&
                        lets_through(filter_.cpus, fields.cpu);
  if (!in_scope) return Verdict::left_out;

  std::string storage;
  const bool shown =
      lets_through(filter_.pids, fields.pid) && lets_through(filter_.tids, fields.tid) &&
      lets_through(filter_.levels, fields.level) &&
      lets_through(filter_.comms, comm_text(locator.machine(), locator.thread().comm, fields.tid, storage));
  return shown ? Verdict::wanted : Verdict::hidden;
}

bool SampleMatcher::wants_module(const Module& module) const {
  return lets_through(filter_.dsos, module.name) || lets_through(filter_.dsos, module.path);
}

bool SampleMatcher::wants_symbol(std::string_view name) const {
  return lets_through(filter_.symbols, name);
}

}  // namespace scorch::ingest
