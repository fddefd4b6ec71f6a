// Tables of numbers, as web/logic/packed_table.js reads them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/json_writer.h"

namespace scorch::page {

std::string base64(std::string_view bytes);

/// Holds each number as its difference from the one before, zigzagged and in LEB128. A difference of 0 is followed by
/// how often the number repeats, so a column that a profile does not use takes a few bytes.
class PackedColumn {
 public:
  /// JavaScript adds the differences up in doubles, which are exact only this far. Larger numbers are cut to it.
  static constexpr uint64_t largest = (uint64_t{1} << 52) - 1;

  [[gnu::always_inline]] void add(uint64_t number) {
    number = std::min(number, largest);
    if (number == last_) {
      ++repeats_;
      return;
    }
    end_repeats();
    append_uleb128(bytes_, number > last_ ? 2 * (number - last_) : 2 * (last_ - number) - 1);
    last_ = number;
  }

  std::string take() && {
    end_repeats();
    return std::move(bytes_);
  }

 private:
  void end_repeats() {
    if (repeats_ == 0) return;
    bytes_.push_back(0);
    append_uleb128(bytes_, repeats_);
    repeats_ = 0;
  }

  std::string bytes_;
  uint64_t last_ = 0;
  uint64_t repeats_ = 0;
};

class PackedTable {
 public:
  PackedTable(std::initializer_list<std::string_view> names) : names_(names), columns_(names.size()) {}

  /// One number for each name.
  [[gnu::always_inline]] void add_row(std::initializer_list<uint64_t> numbers) {
    for (auto column = columns_.begin(); const uint64_t number : numbers) {
      column++->add(number);
    }
    ++row_count_;
  }

  size_t row_count() const { return row_count_; }

  /// Writes the field `name`: an object with the count of rows, and each column in base64.
  void write(JsonWriter& json, std::string_view name) &&;

 private:
  std::vector<std::string_view> names_;
  std::vector<PackedColumn> columns_;
  size_t row_count_ = 0;
};

}  // namespace scorch::page
