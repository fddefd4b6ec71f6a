#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/output.h"
#include "sources/counting/count.h"

namespace scorch::pmcstat {

/// pmcstat's table of counts. Each row starts with its newline, and none ends with one.
class CountTable {
 public:
  struct Column {
    std::string label;
    bool cumulative = false;
  };

  CountTable(std::vector<Column> columns, size_t rows_per_header)
      : columns_(std::move(columns)), earlier_(columns_.size()), rows_per_header_(rows_per_header) {}

  /// `totals` has each column's count since the start.
  void print_row(Output& output, std::span<const counting::Count> totals);

 private:
  std::vector<Column> columns_;
  std::vector<counting::Count> earlier_;
  size_t rows_per_header_;
  size_t rows_ = 0;
};

}  // namespace scorch::pmcstat
