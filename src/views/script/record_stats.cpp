#include "views/script/record_stats.h"

#include <array>

#include "base/json_writer.h"
#include "base/text.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"
#include "views/script/record_text.h"

namespace scorch::script {
namespace {

struct SkippedRow {
  std::string_view label;
  std::string_view key;
  uint64_t count;
};

auto skipped_rows(const perfdata::SkippedCounts& skipped) {
  return std::to_array<SkippedRow>({
      {"AUX records", "aux_records", skipped.aux_records},
      {"AUX bytes", "aux_bytes", skipped.aux_bytes},
      {"unknown records", "unknown_records", skipped.unknown_records},
      {"unknown features", "unknown_features", skipped.unknown_features},
      {"damaged places", "damaged_places", skipped.damaged_places},
      {"damaged bytes", "damaged_bytes", skipped.damaged_bytes},
  });
}

}  // namespace

void RecordStats::add(records::RecordView record, const records::EventTable& events) {
  ++by_type_[record.type()];
  const bool is_sample = record.type() == records::RecordType::sample;
  if (!is_sample && record.type() != records::RecordType::lost_samples) return;
  const std::optional<EventId> owner = events.owner_of(record);
  if (!owner) return;
  if (by_event_.size() < events.size()) by_event_.resize(events.size());

  const perf_event_attr& attr = events[*owner].attr;
  if (!is_sample) {
    by_event_[*owner].lost_samples += records::parse_lost(record).value_or(0);
  } else if ((attr.sample_type & PERF_SAMPLE_READ) && (attr.read_format & PERF_FORMAT_ID)) {
    add_group_sample(record, attr, events);
  } else {
    ++by_event_[*owner].samples;
  }
}

/// It counts once for each member whose counter has moved.
void RecordStats::add_group_sample(records::RecordView record, const perf_event_attr& attr,
                                   const records::EventTable& events) {
  records::Sample sample;
  if (!records::parse_sample(attr, record, sample)) return;
  const records::ReadValues values(attr.read_format, sample.read);
  for (size_t index = 0; index < values.size(); ++index) {
    const records::CounterValue counter = values[index];
    const std::optional<EventId> member = events.owner_of_id(counter.id);
    if (!member) continue;
    uint64_t& last = last_values_[{counter.id, attr.inherit ? sample.tid : -1}];
    if (std::exchange(last, counter.value) != counter.value) ++by_event_[*member].samples;
  }
}

RecordStats::EventCounts RecordStats::counts_of(size_t event) const {
  return event < by_event_.size() ? by_event_[static_cast<EventId>(event)] : EventCounts();
}

uint64_t RecordStats::total() const {
  uint64_t sum = 0;
  for (const auto& [type, count] : by_type_) {
    sum += count;
  }
  return sum;
}

void RecordStats::write_text(Output& output, const perfdata::Reader& reader) const {
  const uint64_t all = total();
  output.print("\nAggregated stats:\n{:>16} events: {:10}\n", "TOTAL", all);
  for (const auto& [type, count] : by_type_) {
    const double share = 100.0 * static_cast<double>(count) / static_cast<double>(all);
    output.print("{:>16} events: {:10}  ({:4.1f}%)\n", record_label(type), count, share);
  }

  const std::vector<records::Event>& events = reader.header().events.all();
  for (size_t index = 0; index < events.size(); ++index) {
    const EventCounts counts = counts_of(index);
    if (counts.samples == 0 && counts.lost_samples == 0) continue;
    output.print("{} stats:\n", printable(events[index].name));
    if (counts.samples != 0) output.print("{:>16} events: {:10}\n", "SAMPLE", counts.samples);
    if (counts.lost_samples != 0) output.print("{:>16} events: {:10}\n", "LOST_SAMPLES", counts.lost_samples);
  }

  std::string_view title = "Skipped:\n";
  for (const SkippedRow& row : skipped_rows(reader.skipped())) {
    if (row.count != 0) output.print("{}{:>23}: {:10}\n", std::exchange(title, ""), row.label, row.count);
  }
}

void RecordStats::write_json(Output& output, const perfdata::Reader& reader) const {
  JsonWriter json(output);
  json.begin_object().field("total", total()).key("records").begin_object();
  for (const auto& [type, count] : by_type_) {
    json.field(record_label(type), count);
  }
  json.end_object().key("events").begin_array();
  const std::vector<records::Event>& events = reader.header().events.all();
  for (size_t index = 0; index < events.size(); ++index) {
    json.begin_object().field("name", events[index].name).field("samples", counts_of(index).samples);
    json.field("lost", counts_of(index).lost_samples).end_object();
  }
  json.end_array().key("skipped").begin_object();
  for (const SkippedRow& row : skipped_rows(reader.skipped())) {
    json.field(row.key, row.count);
  }
  json.end_object().key("warnings").begin_array();
  for (const std::string& warning : reader.warnings()) {
    json.value(warning);
  }
  json.end_array().end_object().end_line();
}

}  // namespace scorch::script
