// A comparison of two profiles, as text, JSON or CSV.
#pragma once

#include <span>
#include <string>

#include "base/output.h"
#include "base/text_style.h"
#include "model/analysis/diff.h"

namespace scorch::report {

struct DiffView {
  std::string before_name;
  std::string after_name;
  /// Of the rows inside the noise, text leaves out those that are less than this much of both totals.
  double least_percent = 0.1;
};

void write_diff_text(Output& output, const analysis::Diff& diff, const DiffView& view, const TextStyle& style);
/// One line, with every row.
void write_diff_json(Output& output, const analysis::Diff& diff, std::span<const std::string> warnings);

/// Every row, with the columns that it has in JSON.
void write_diff_csv(Output& output, const analysis::Diff& diff);

}  // namespace scorch::report
