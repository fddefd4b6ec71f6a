#include "perf/records/sample_shape.h"

#include <utility>

namespace scorch::records {

SampleShape SampleShape::of(const perf_event_attr& attr) {
  uint64_t fields = attr.sample_type;
  size_t size = RecordView::header_size;
  const auto place = [&](uint64_t field) -> size_t {
    const bool is_present = (std::exchange(fields, fields & ~field) & field) != 0;
    return is_present ? std::exchange(size, size + 8) : 0;
  };

  SampleShape shape;
  shape.id_position = place(PERF_SAMPLE_IDENTIFIER);
  shape.ip_position = place(PERF_SAMPLE_IP);
  shape.thread_position = place(PERF_SAMPLE_TID);
  shape.time_position = place(PERF_SAMPLE_TIME);
  place(PERF_SAMPLE_ADDR);
  if (const size_t id = place(PERF_SAMPLE_ID); shape.id_position == 0) shape.id_position = id;
  place(PERF_SAMPLE_STREAM_ID);
  place(PERF_SAMPLE_CPU);
  shape.period_position = place(PERF_SAMPLE_PERIOD);
  shape.chain_position = place(PERF_SAMPLE_CALLCHAIN);
  shape.least_size = size;
  return fields == 0 ? shape : SampleShape();
}

}  // namespace scorch::records
