#include "sources/capture/drain_lane.h"

#include "sources/capture/ring_layout.h"

namespace scorch::capture {
namespace {

constexpr size_t queue_limit_of_a_lane = 128 << 20;

}  // namespace

DrainLane::DrainLane(std::vector<SampleSource*> sources, const records::EventTable& events, bool shares_rings)
    : sources_(std::move(sources)),
      events_(events),
      shares_rings_(shares_rings),
      samples_(events, queue_limit_of_a_lane),
      sideband_(events, queue_limit_of_a_lane) {}

void DrainLane::begin_round(ByteBuffer buffer, size_t queued_bytes) {
  samples_.begin(std::move(buffer), queued_bytes);
  sideband_.begin({}, queued_bytes);
}

void DrainLane::read() {
  records::RecordSink& sink = shares_rings_ ? static_cast<records::RecordSink&>(*this) : samples_;
  for (SampleSource* source : sources_) {
    source->drain(sink);
  }
}

void DrainLane::read_sideband(SampleSource& source) {
  const size_t before = sideband_.size();
  source.drain(sideband_);
  new_sideband_bytes_ += sideband_.size() - before;
}

void DrainLane::add(records::RecordView record) {
  if (record.type() == records::RecordType::sample) return samples_.add(record);
  const auto sideband_event = static_cast<EventId>(events_.size() - 1);
  const bool is_sideband = events_.owner_of_id(ring_record_id(record)).value_or(sideband_event) == sideband_event;
  if (record.type() != records::RecordType::lost) {
    if (is_sideband) new_sideband_bytes_ += record.size();
    return (is_sideband ? sideband_ : samples_).add(record);
  }
  // Any loss in a shared ring may have taken an exec with it, which the reader of command lines must see.
  if (!is_sideband) return sideband_.add(record);
  // The kernel keeps one count of lost records for a ring, and reports it under the id of whichever event writes next.
  // Small records still fit where a sample does not, so every loss is put down to the samples.
  sideband_.add(records::RecordView(lost_record_with_id(record, events_[EventId{}].ids.front()).data()));
}

void DrainLane::end_round(Round& round) {
  ByteWriter(round.records).bytes(sideband_.end().records);
  Round own = samples_.end();
  round.shortened_stacks += own.shortened_stacks;
  round.dropped_samples += own.dropped_samples;
  round.sample_buffers.push_back(std::move(own.records));
}

}  // namespace scorch::capture
