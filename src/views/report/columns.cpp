#include "views/report/columns.h"

#include <algorithm>

namespace scorch::report {

namespace {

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

}  // namespace

void add_key_columns(table::Table& table, const profile::Profile& profile, const analysis::Keys& keys,
                     std::span<const analysis::Row> rows) {
  std::vector<table::Column> distinct_columns;
  for (const analysis::Key& key : keys) {
    table.columns.push_back(key_column(profile, key, rows));
    if (key.definition().type == analysis::KeyType::timestamp) {
      table.columns.back().name.clear();
      table.columns.push_back({.name = key.name(), .role = table::Role::key, .cell = [&profile, key, rows](size_t row) {
                                 return key.value(profile, rows[row].values).number;
                               }});
    }
    if (key.definition().aspect != analysis::Aspect::function) continue;
    const auto function_of = [&profile, key](const analysis::Row& row) -> const profile::Function& {
      return key.function(profile, row.values);
    };
    const auto has_namesake = [=](const analysis::Row& row) {
      return function_of(row).name != function_of(row).symbol;
    };
    const auto symbol = [=](size_t row) { return std::string(function_of(rows[row]).symbol); };
    if (const std::string name = key.released_name(keys); !name.empty()) {
      distinct_columns.push_back({.name = name, .role = table::Role::key, .cell = symbol});
    }
    if (std::ranges::none_of(rows, has_namesake)) continue;

    table.columns.back().name.clear();
    table.columns.push_back({.name = key.name(), .role = table::Role::key, .cell = symbol});
    distinct_columns.push_back({.name = key.distinct_name(), .role = table::Role::key, .cell = [=](size_t row) {
                                  return has_namesake(rows[row]) ? std::string(function_of(rows[row]).name)
                                                                 : table::Cell();
                                }});
  }
  table.columns.insert(table.columns.end(), distinct_columns.begin(), distinct_columns.end());
}

void begin_json_event(JsonWriter& json, const profile::Event& event) {
  json.begin_object().field("name", event.name);
  json.field("samples", event.total.samples).field("period", event.total.period);
  if (event.parts.empty()) return;
  json.key("parts").begin_array();
  for (const profile::EventPart& part : event.parts) {
    json.begin_object().field("name", part.name).field("pmu", part.pmu).end_object();
  }
  json.end_array();
}

void end_json_report(JsonWriter& json, const profile::Profile& profile, std::span<const analysis::Finding> findings) {
  json.field("lost", profile.health.lost_samples).key("warnings").begin_array();
  for (const analysis::Finding& finding : findings) {
    json.value(finding.text);
  }
  json.end_array().end_object().end_line();
}

}  // namespace scorch::report
