#include "sources/capture/round_builder.h"

#include "code/unwind/unwinder.h"
#include "perf/kernel/event_clock.h"
#include "perf/records/sample.h"
#include "perf/records/stale_end.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/stack_piece.h"

namespace scorch::capture {

void RoundBuilder::begin(ByteBuffer buffer, size_t queued_bytes) {
  round_ = {.records = std::move(buffer)};
  queued_bytes_ = queued_bytes;
}

void RoundBuilder::add(records::RecordView record) {
  const bool is_sample = record.type() == records::RecordType::sample;
  const size_t backlog = queued_bytes_ + round_.records.size();
  if (record.type() == stack_piece_type) return copy_piece(record, backlog);
  if (is_sample && backlog >= limit_) {
    ++round_.dropped_samples;
    last_dropped_ = {.time = ring_record_time(record), .id = ring_record_id(record)};
    return;
  }

  const size_t start = round_.records.size();
  if (is_sample) {
    copy_sample(record, backlog);
  } else {
    const size_t size = written_size(record, ring_trailer_size);
    ByteWriter writer(round_.records);
    writer.bytes(record.bytes().first(size));
    writer.patch(start + offsetof(perf_event_header, size), static_cast<uint16_t>(size));
  }
  bound_time(start);
}

/// Everything after this orders records by time, so one from the future would put all later ones in the past.
void RoundBuilder::bound_time(size_t start) {
  constexpr Nanoseconds tolerance = 1'000'000'000;
  const records::RecordView record(round_.records.data() + start);
  if (ring_record_time(record) <= clock_ + tolerance) return;
  clock_ = kernel::event_time_now();
  if (ring_record_time(record) > clock_ + tolerance) {
    ByteWriter(round_.records).patch(start + ring_time_offset(record), clock_);
  }
}

void RoundBuilder::copy_piece(records::RecordView record, size_t backlog) {
  const PieceView piece = PieceView::of(record);
  if (piece.header.is_first != 0) {
    piece_bytes_ = 0;
    is_shortening_ = false;
  }
  if (backlog >= limit_ || is_shortening_) return;
  if (backlog < limit_ / 2 || piece_bytes_ + piece.bytes.size() <= shortened_stack_size) {
    piece_bytes_ += piece.bytes.size();
    return ByteWriter(round_.records).bytes(record.bytes());
  }
  is_shortening_ = true;
  ++round_.shortened_stacks;
  if (piece.header.kind == SCORCH_PIECE_MEMORY && piece_bytes_ < shortened_stack_size) {
    append_start_of_piece(record, shortened_stack_size - piece_bytes_, round_.records);
  }
}

void RoundBuilder::copy_sample(records::RecordView record, size_t backlog) {
  const std::optional<EventId> event = events_.owner_of_id(ring_record_id(record));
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
