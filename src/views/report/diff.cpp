// A comparison for other programs. diff_text.cpp has the one for people.
#include "views/report/diff.h"

#include <cmath>

#include "base/text.h"
#include "views/table/csv.h"
#include "views/table/json.h"

namespace scorch::report {
namespace {

using DiffRows = std::span<const analysis::Diff::Row>;

/// With `shares`, the first four figures are shares of `total`. Otherwise they are costs.
void add_change_columns(table::Table& table, DiffRows rows, const analysis::Change& total, bool shares) {
  using analysis::Change;
  const auto add = [&](const char* name, auto value) {
    const auto cell = [rows, value](size_t row) { return value(rows[row].change); };
    table.columns.push_back({.name = name, .cell = cell, .decimals = shares ? 6 : 0});
  };
  if (shares) {
    add("before", [total](const Change& change) { return analysis::share_of(change.before, total.before); });
    add("after", [total](const Change& change) { return analysis::share_of(change.after, total.after); });
    add("delta", [](const Change& change) { return change.delta; });
    add("noise", [](const Change& change) { return change.noise; });
  } else {
    add("before", [](const Change& change) { return change.before.amount; });
    add("after", [](const Change& change) { return change.after.amount; });
    add("delta", [](const Change& change) { return static_cast<int64_t>(change.after.amount - change.before.amount); });
    add("noise", [](const Change& change) { return std::round(change.noise); });
  }
  add("significant", [](const Change& change) { return change.significant(); });
  add("before_samples", [](const Change& change) { return change.before.samples; });
  add("after_samples", [](const Change& change) { return change.after.samples; });
}

/// As in a report, a function goes by perf's name, and one that has namesakes also gets its longer name.
void add_function_columns(table::Table& table, std::vector<table::Column>& distinct_columns, const analysis::Diff& diff,
                          size_t key_index) {
  const analysis::Key& key = diff.options.keys[key_index];
  const auto name_in = [&diff, key_index](size_t row) -> const std::string& { return diff.rows[row].name[key_index]; };
  const auto& symbols = diff.symbols_of_namesakes;
  table.columns.push_back({.name = key.name(), .role = table::Role::key, .cell = [&symbols, name_in](size_t row) {
                             return symbols.contains(name_in(row)) ? symbols.at(name_in(row)) : name_in(row);
                           }});
  if (const std::string name = key.released_name(diff.options.keys); !name.empty()) {
    distinct_columns.emplace_back(table.columns.back()).name = name;
  }
  if (symbols.empty()) return;
  distinct_columns.push_back(
      {.name = key.distinct_name(), .role = table::Role::key, .cell = [&symbols, name_in](size_t row) {
         return symbols.contains(name_in(row)) ? name_in(row) : table::Cell();
       }});
}

table::Table diff_data_table(const analysis::Diff& diff) {
  const DiffRows rows = diff.rows;
  table::Table table{.row_count = rows.size()};
  std::vector<table::Column> distinct_columns;
  for (size_t index = 0; index < diff.options.keys.size(); ++index) {
    const analysis::Key& key = diff.options.keys[index];
    if (key.definition().aspect == analysis::Aspect::function) {
      add_function_columns(table, distinct_columns, diff, index);
      continue;
    }
    const auto cell = [rows, index, type = key.definition().type](size_t row) -> table::Cell {
      const std::string& text = rows[row].name[index];
      if (type == analysis::KeyType::number) return parse_integer<int64_t>(text).value_or(-1);
      return type == analysis::KeyType::address && text.empty() ? table::Cell() : text;
    };
    table.columns.push_back({.name = key.name(), .role = table::Role::key, .cell = cell});
  }
  add_change_columns(table, rows, diff.total, diff.options.shares);
  table.columns.insert(table.columns.end(), distinct_columns.begin(), distinct_columns.end());
  return table;
}

}  // namespace

void write_diff_json(Output& output, const analysis::Diff& diff, std::span<const std::string> warnings) {
  JsonWriter json(output);
  json.begin_object().field("event", diff.event.name).field("unit", profile::name_of(diff.event.unit));
  json.field("children", diff.options.children).field("shares", diff.options.shares);
  json.field("before_runs", diff.runs_before).field("after_runs", diff.runs_after);
  json.field("moved_together", diff.moved_together).field("stopped_early", diff.stopped_early);

  const analysis::Diff::Row whole{.change = diff.total};
  table::Table total{.row_count = 1};
  add_change_columns(total, {&whole, 1}, diff.total, false);
  table::write_json_row(json.key("total"), total, 0);
  table::write_json(json.key("rows"), diff_data_table(diff));

  json.key("warnings").begin_array();
  for (const std::string& warning : warnings) {
    json.value(warning);
  }
  json.end_array().end_object().end_line();
}

void write_diff_csv(Output& output, const analysis::Diff& diff) {
  const table::Table table = diff_data_table(diff);
  table::write_csv(output, {&table, 1});
}

}  // namespace scorch::report
