#include "sources/capture/delivery.h"

#include "perf/records/wait.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {

Delivery::Delivery(records::EventTable delivered, records::RecordSink& sink, CaptureStats& stats,
                   runtimes::CodeTable* codes)
    : events_(std::move(delivered)), sink_(sink), stats_(stats), codes_(codes) {
  stats_.events.resize(events_.size());
}

uint64_t Delivery::delivered_id(EventId event, uint64_t id) const {
  if (raw(event) == events_.size()) return events_[EventId{}].ids.front();
  const std::vector<uint64_t>& ids = events_[event].ids;
  return ids.size() == 1 ? ids.front() : id;
}

/// This comes last because a wait may be delivered into a later file than the one in which its stack was taken.
void Delivery::announce_codes(EventId event, const records::Sample& sample) {
  codes_->announce(sample.callchain, sink_);
  const auto note = records::has_wait_notes(events_[event]) ? records::parse_wait_note(sample.raw) : std::nullopt;
  if (note) codes_->announce(note->waker.chain, sink_);
}

void Delivery::add_sample(EventId event, const records::Sample& sample) {
  if (codes_ != nullptr && codes_->has_addresses()) announce_codes(event, sample);
  ++stats_.samples;
  ++stats_.events[event].samples;
  stats_.events[event].period += sample.period;
  output_.clear();
  append_sample(events_[event].attr, sample, output_);
  sink_.add(records::RecordView(output_.data()));
}

void Delivery::add_record(EventId event, records::RecordView record) {
  const uint64_t id = delivered_id(event, ring_record_id(record));
  output_.assign(record.bytes().begin(), record.bytes().end() - sizeof id);
  ByteWriter writer(output_);
  if ((events_[EventId{}].attr.sample_type & PERF_SAMPLE_IDENTIFIER) != 0) writer.u64(id);
  if (record.type() == records::RecordType::lost) writer.patch(records::RecordView::header_size, id);
  writer.patch(offsetof(perf_event_header, size), static_cast<uint16_t>(output_.size()));
  sink_.add(records::RecordView(output_.data()));
}

}  // namespace scorch::capture
