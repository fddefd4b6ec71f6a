// A memory or branch report as plain cells, which text, JSON and CSV all show.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/output.h"
#include "base/text_style.h"
#include "model/analysis/health.h"
#include "views/precise/gather.h"

namespace scorch::precise {

/// Empty where the samples do not tell. Text is not yet printable.
using Cell = std::variant<std::monostate, uint64_t, int32_t, double, RuntimeAddress, std::string>;
using Row = std::vector<Cell>;

struct Column {
  enum class Role : uint8_t { share, figure, key };

  /// As JSON and CSV spell it.
  std::string name;
  /// Empty for a column that text leaves out.
  std::string heading;
  Role role = Role::figure;
};

struct Table {
  /// As JSON and CSV spell it.
  std::string name;
  std::string title;
  std::vector<Column> columns;
  std::vector<Row> rows;
};

struct EventTables {
  std::string name;
  profile::Weight total;
  std::vector<Table> tables;
};

struct Report {
  /// Those that have any rows.
  std::vector<EventTables> events;
  /// Across events, since Intel samples loads and stores apart. Without columns among branches.
  Table shared_lines;
  uint64_t lost_samples = 0;
};

/// Rows below `least_percent` of their table are left out.
Report make_report(const Gathered& gathered, const Request& request, double least_percent = 0);

/// Each access to the cache lines that several threads write, the most written line first.
Table shared_lines_of(const Gathered& gathered);

void write_text(Output& output, const Report& report, std::span<const analysis::Finding> findings,
                const TextStyle& style);
void write_json(Output& output, const Report& report, std::span<const analysis::Finding> findings);
/// One header for all tables; a row leaves the columns of other tables empty.
void write_csv(Output& output, const Report& report);

}  // namespace scorch::precise
