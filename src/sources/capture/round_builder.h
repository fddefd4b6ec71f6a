#pragma once

#include "perf/records/event.h"
#include "perf/records/sideband.h"
#include "sources/capture/round_queue.h"
#include "sources/capture/stack_trimmer.h"

namespace scorch::capture {

/// Copies records out of the rings into a round, with only the part of each stack that can hold frames, and without
/// stale ends or times from the future.
///
/// It also bounds the queue. Above half of `queue_limit` it keeps only the top of each stack, and above the limit it
/// drops samples. Other records are always kept.
class RoundBuilder final : public records::RecordSink {
 public:
  static constexpr size_t shortened_stack_size = 1024;

  RoundBuilder(records::EventTable events, size_t queue_limit) : events_(std::move(events)), limit_(queue_limit) {}

  void begin(ByteBuffer buffer, size_t queued_bytes);
  void add(records::RecordView record) override;
  Round end();

  size_t size() const { return round_.records.size(); }

 private:
  void copy_piece(records::RecordView record, size_t backlog);
  void copy_sample(records::RecordView record, size_t backlog);
  /// Of the record that was copied to `start`.
  void bound_time(size_t start);

  records::EventTable events_;
  size_t limit_;
  size_t queued_bytes_ = 0;
  /// The latest reading of the events' clock.
  Timestamp clock_ = 0;
  Round round_;
  StackTrimmer trimmer_;
  /// Of the stack whose pieces are coming.
  size_t piece_bytes_ = 0;
  bool is_shortening_ = false;
  records::SampleId last_dropped_;
};

}  // namespace scorch::capture
