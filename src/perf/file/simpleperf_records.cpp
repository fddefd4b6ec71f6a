#include "perf/file/simpleperf_records.h"

#include <utility>

#include "perf/file/feature_sections.h"
#include "perf/file/simpleperf.h"

namespace scorch::perfdata {
namespace {

enum SimpleperfType : uint32_t {
  simpleperf_kernel_symbols = 32769,
  simpleperf_part = 32772,
  simpleperf_end_of_parts = 32773,
  simpleperf_event_ids = 32774,
  simpleperf_tracing_data = 32777,
  simpleperf_last_type = 32778,
};

bool take_kernel_symbols(ByteCursor body, Features& features) {
  const std::string_view kallsyms = text_before_nul(body.bytes(body.u32()));
  ByteBuffer& meta = features.sections[simpleperf_meta_feature];
  if (kallsyms.empty() || !simpleperf_meta_value(meta, simpleperf_kallsyms_key).empty()) return body.ok();
  ByteWriter writer(meta);
  writer.c_string(simpleperf_kallsyms_key);
  writer.c_string(kallsyms);
  return true;
}

/// The ids of descriptors that were opened after the header had been written, as for a CPU that came online.
Result<bool> take_event_ids(ByteCursor body, EventCatalog& events) {
  ByteCursor pairs(body.items(body.u64(), 16));
  while (!pairs.at_end()) {
    const uint64_t position = pairs.u64();
    if (position >= events.size()) return false;
    SCORCH_TRY(events.add_id(position, pairs.u64()));
  }
  return body.ok();
}

Result<bool> take_simpleperf_record(uint32_t type, ByteCursor body, Features& features, EventCatalog& events) {
  if (type == simpleperf_kernel_symbols) return take_kernel_symbols(body, features);
  if (type == simpleperf_event_ids) return take_event_ids(body, events);
  if (type == simpleperf_tracing_data || type == raw(records::RecordType::header_tracing_data)) {
    const Bytes formats = body.bytes(body.u32());
    if (!body.ok() || !features.tracing_data.empty()) return body.ok();
    return decode_feature(Feature::tracing_data, {formats.begin(), formats.end()}, features, events);
  }
  // The others serve to debug simpleperf's unwinder.
  return true;
}

}  // namespace

bool holds_its_tracing_data(records::RecordView record) {
  constexpr size_t size_in_perf = 16;
  if (record.type() != records::RecordType::header_tracing_data || record.size() <= size_in_perf) return false;
  ByteCursor body(record.body());
  return as_text(body.bytes(body.u32())).starts_with("\x17\x08\x44tracing");
}

bool SimpleperfRecords::handles(records::RecordView record) {
  const uint32_t type = raw(record.type());
  // Two types between these held symbols for a few months of 2016. They are reported as unknown.
  return type == simpleperf_kernel_symbols || (type >= simpleperf_part && type <= simpleperf_last_type) ||
         holds_its_tracing_data(record);
}

Result<bool> SimpleperfRecords::add(records::RecordView record, Features& features, EventCatalog& events) {
  const uint32_t type = raw(record.type());
  if (type == simpleperf_part) {
    if (parts_.size() > limits::section_bytes) return false;
    ByteWriter(parts_).bytes(record.body());
    return true;
  }
  if (type != simpleperf_end_of_parts) return take_simpleperf_record(type, ByteCursor(record.body()), features, events);

  const ByteBuffer whole = std::exchange(parts_, {});
  ByteCursor cursor(whole);
  const uint32_t whole_type = cursor.u32();
  // In simpleperf's own records, the field `misc` holds the upper half of the size.
  const size_t upper_size = cursor.u16();
  if ((upper_size << 16 | cursor.u16()) != whole.size() || !cursor.ok()) return false;
  return take_simpleperf_record(whole_type, cursor, features, events);
}

}  // namespace scorch::perfdata
