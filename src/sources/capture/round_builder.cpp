#include "sources/capture/round_builder.h"

#include "code/unwind/unwinder.h"
#include "perf/records/sample.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {

void RoundBuilder::begin(ByteBuffer buffer, size_t queued_bytes) {
  round_ = {.records = std::move(buffer)};
  queued_bytes_ = queued_bytes;
}

void RoundBuilder::add(records::RecordView record) {
  const bool is_sample = record.type() == records::RecordType::sample;
  const size_t backlog = queued_bytes_ + round_.records.size();
  if (is_sample && backlog >= limit_) {
    ++round_.dropped_samples;
    last_dropped_ = {.time = ring_record_time(record), .id = ring_record_id(record)};
    return;
  }

  const std::optional<EventId> event = is_sample ? events_.owner_of_id(ring_record_id(record)) : std::nullopt;
  records::Sample sample;
  if (!event || events_[*event].attr.sample_stack_user == 0 || !parse_sample(events_[*event].attr, record, sample)) {
    round_.records.insert(round_.records.end(), record.bytes().begin(), record.bytes().end());
    return;
  }
  if (const auto start = unwind::sampled_stack_pointer(host_architecture, sample.user_registers)) {
    sample.user_stack = trimmer_.trimmed(*start, sample.user_stack);
  }
  if (backlog >= limit_ / 2 && sample.user_stack.size() > shortened_stack_size) {
    sample.user_stack = sample.user_stack.first(shortened_stack_size);
    ++round_.shortened_stacks;
  }
  append_sample(events_[*event].attr, sample, round_.records);
}

Round RoundBuilder::end() {
  if (round_.dropped_samples != 0) {
    append_lost(events_[EventId{}].attr, round_.dropped_samples, last_dropped_, round_.records);
  }
  return std::move(round_);
}

}  // namespace scorch::capture
