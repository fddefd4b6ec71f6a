#include "views/report/columns.h"

namespace scorch::report {

table::Column key_column(const profile::Profile& profile, const analysis::Key& key,
                         std::span<const analysis::Row> rows) {
  const auto cell = [&profile, key, rows](size_t row) -> table::Cell {
    const analysis::KeyValues& values = rows[row].values;
    if (key.definition().type == analysis::KeyType::number) return key.value(profile, values).number;
    if (key.definition().type != analysis::KeyType::address) return key.text(profile, values);
    const uint64_t address = key.value(profile, values).address;
    return address == 0 ? table::Cell() : RuntimeAddress{address};
  };
  return {.name = key.name(), .heading = key.heading(), .role = table::Role::key, .cell = cell};
}

void begin_json_event(JsonWriter& json, const profile::Event& event) {
  json.begin_object().field("name", event.name);
  json.field("samples", event.total.samples).field("period", event.total.period);
}

void end_json_report(JsonWriter& json, const profile::Profile& profile, std::span<const analysis::Finding> findings) {
  json.field("lost", profile.health.lost_samples).key("warnings").begin_array();
  for (const analysis::Finding& finding : findings) {
    json.value(finding.text);
  }
  json.end_array().end_object().end_line();
}

}  // namespace scorch::report
