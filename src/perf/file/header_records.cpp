#include "perf/file/header_records.h"

#include "perf/file/feature_sections.h"
#include "perf/file/layout.h"
#include "perf/records/sideband.h"

namespace scorch::perfdata {
namespace {

using records::RecordType;

/// What is left of a padded record after its header.
constexpr size_t max_body_size = records::RecordView::max_size / 8 * 8 - records::RecordView::header_size;

}  // namespace

Result<> append_attr_records(const records::EventTable& events, ByteBuffer& out) {
  constexpr size_t max_ids = (max_body_size - written_attr_size) / 8;
  for (const records::Event& event : events.all()) {
    std::span<const uint64_t> ids = event.ids;
    if (ids.size() > max_ids) {
      if (events.size() > 1) {
        return fail("{} is open {} times, and a pipe has room for {}. Record to a file, or fewer threads or CPUs",
                    event.name, ids.size(), max_ids);
      }
      // A lone event owns all records whatever their id.
      ids = ids.first(max_ids);
    }
    const size_t start = records::begin_record(RecordType::header_attr, 0, out);
    append_attr(event.attr, out);
    ByteWriter(out).bytes(Words(ids).bytes());
    records::end_record(start, out);
  }
  return {};
}

void append_event_name_records(const records::EventTable& events, ByteBuffer& out) {
  for (const records::Event& event : events.all()) {
    // Id 0 stands for the first event.
    if (event.name.empty() || (event.ids.empty() && &event != &events.all().front())) continue;
    const size_t start = records::begin_record(RecordType::event_update, 0, out);
    ByteWriter writer(out);
    writer.u64(event_update_name);
    writer.u64(event.ids.empty() ? 0 : event.ids.front());
    writer.c_string(std::string_view(event.name).substr(0, max_body_size / 2));
    records::end_record(start, out);
  }
}

void append_feature_record(Feature feature, Bytes section, ByteBuffer& out) {
  if (feature >= end_of_pipe_features || 8 + section.size() > max_body_size) return;
  const size_t start = records::begin_record(RecordType::header_feature, 0, out);
  ByteWriter writer(out);
  writer.u64(raw(feature));
  writer.bytes(section);
  records::end_record(start, out);
}

void append_tracing_data_record(Bytes tracing_data, ByteBuffer& out) {
  const size_t padded_size = (tracing_data.size() + 7) / 8 * 8;
  const size_t start = records::begin_record(RecordType::header_tracing_data, 0, out);
  ByteWriter writer(out);
  writer.u32(static_cast<uint32_t>(padded_size));
  records::end_record(start, out);
  writer.bytes(tracing_data);
  writer.zeros(padded_size - tracing_data.size());
}

}  // namespace scorch::perfdata
