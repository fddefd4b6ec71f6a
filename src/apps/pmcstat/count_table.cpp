#include "apps/pmcstat/count_table.h"

#include <algorithm>

namespace scorch::pmcstat {

void CountTable::print_row(Output& output, std::span<const counting::Count> totals) {
  // The digits of a 48-bit counter.
  const auto width = [](const Column& column) { return std::max<size_t>(column.label.size(), 15); };
  if (rows_ % rows_per_header_ == 0) {
    output.write(rows_ == 0 ? "# " : "\n# ");
    for (const Column& column : columns_) {
      output.print("{:>{}} ", column.label, width(column));
    }
  }
  ++rows_;

  output.write("\n  ");
  for (size_t index = 0; index < columns_.size(); ++index) {
    const counting::Count count = columns_[index].cumulative ? totals[index] : totals[index] - earlier_[index];
    earlier_[index] = totals[index];
    // A process that slept has counted 0. A counter that never got its turn on the hardware has no value.
    const std::string value = count.is_starved() ? "-" : std::to_string(count.scaled().value_or(count.raw));
    output.print("{:>{}} ", value, width(columns_[index]));
  }
  output.flush();
}

}  // namespace scorch::pmcstat
