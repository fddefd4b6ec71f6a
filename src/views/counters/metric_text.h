// The metrics of `stat` as rows of printable text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sources/counting/counter_table.h"

namespace scorch::counters {

/// A row for each metric, in the columns of the counts above them, and after those of a scope its verdict.
std::vector<std::string> metric_rows(std::span<const counting::MetricLine> lines, size_t label_width);

/// For --metric-only: a row of headings, and then one for each scope.
std::vector<std::string> metric_grid(std::span<const counting::MetricLine> lines);

}  // namespace scorch::counters
