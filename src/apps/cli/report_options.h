// The options that shape a report's tables and trees.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "apps/cli/reading_options.h"
#include "views/report/report.h"

namespace scorch::cli {

struct TableChoices {
  std::optional<std::string> sort;
  /// The value of -F.
  std::string fields;
  /// 0 leaves the key `time` its default step.
  double time_quantum_seconds = 0;
  std::optional<bool> children;
  /// 0 keeps all frames.
  uint32_t max_stack = 0;
  /// All but its keys and children, which `settle_view` fills in.
  report::ReportView view;
};

/// --sort, --children, -g, -n and their like.
std::vector<Option> table_options(TableChoices& choices);

/// perf's -g: comma-separated words and numbers, in any order.
Result<> parse_tree_view(std::string_view text, report::TreeView& view);

/// Applies the defaults: only text has trees, and children unless told otherwise. With --mem or -b, whose rows are wide
/// already, both must be asked for.
Result<report::ReportView> settle_view(const TableChoices& choices, bool as_text, ReadingOptions& reading);

/// The least that a profile must hold for the view.
profile::Detail detail_for(const TableChoices& choices, const report::ReportView& view, bool has_stacks);

}  // namespace scorch::cli
