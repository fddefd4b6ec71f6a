// The one table of typed cells. Reports, the memory and branch views and diffs fill it; text, JSON and CSV show it.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.h"

namespace scorch::table {

/// `std::monostate` where the samples do not tell. Text is not yet printable: each writer makes it safe in its own way.
using Cell = std::variant<std::monostate, uint64_t, int64_t, double, bool, RuntimeAddress, std::string>;

enum class Role : uint8_t {
  /// A percentage, which a terminal colours by its size.
  share,
  /// What a row adds up to.
  figure,
  /// What a row stands for.
  key,
};

struct Column {
  /// As JSON and CSV spell it. They leave out a column without one.
  std::string name;
  /// Text leaves out a column without one.
  std::string heading;
  Role role = Role::figure;
  /// Cells are worked out as they are written, so a table of a million rows needs no memory of its own.
  std::function<Cell(size_t row)> cell;

  /// If set, JSON has the column in an object of this name, which its neighbours of the same group share, and writes a
  /// cell without a value as null. CSV calls it GROUP.NAME.
  std::string group;

  /// In text.
  size_t least_width = 0;
  /// For a column of names on a narrow terminal: it keeps this many times the room of a column that has 1. With 0, it
  /// gives up no room at all.
  unsigned room = 1;
  /// Of a fraction in CSV.
  int decimals = 2;
  /// Of one in text, unless it is a share.
  int text_decimals = 1;
};

struct Table {
  size_t row_count = 0;
  std::vector<Column> columns;
};

/// Not yet printable. Empty for a cell without a value.
std::string text_of(const Cell& cell, int decimals);

/// The same cell in every row.
Column constant_column(std::string name, Cell cell);

}  // namespace scorch::table
