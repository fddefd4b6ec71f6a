#include "sources/capture/shared_ring_reader.h"

#include "sources/capture/ring_layout.h"

namespace scorch::capture {

size_t SharedRingReader::read(SampleSource& source) {
  sideband_bytes_ = 0;
  source.drain(*this);
  return sideband_bytes_;
}

void SharedRingReader::add(records::RecordView record) {
  if (record.type() == records::RecordType::sample) return sink_.add(record);
  const auto sideband_event = static_cast<EventId>(events_.size() - 1);
  if (events_.owner_of_id(ring_record_id(record)).value_or(sideband_event) != sideband_event) return sink_.add(record);
  if (record.type() != records::RecordType::lost) {
    sideband_bytes_ += record.size();
    return sink_.add(record);
  }
  sink_.add(records::RecordView(lost_record_with_id(record, events_[EventId{}].ids.front()).data()));
}

}  // namespace scorch::capture
