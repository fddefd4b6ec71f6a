// Tables of numbers, as web/logic/packed_table.js reads them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"

namespace scorch::page {

std::string base64(std::string_view bytes);

/// The bytes of all columns. They stand beside the page's JSON, each piece in an element of its own, because browsers
/// parse many short texts three times as fast as one long script.
using Pieces = std::vector<std::string>;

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
    put(number > last_ ? 2 * (number - last_) : 2 * (last_ - number) - 1);
    last_ = number;
    if (size_ >= piece_size) end_piece();
  }

  /// No number lies across two pieces.
  Pieces take() &&;

 private:
  /// In base64 this stays under 65,536 letters, at which browsers split a text.
  static constexpr size_t piece_size = 48'000;
  /// For a run of repeats and one more number.
  static constexpr size_t spare_size = 32;

  [[gnu::always_inline]] void put(uint64_t number) {
    char* next = open_piece_.data() + size_;
    for (; number >= 0x80; number >>= 7) {
      *next++ = static_cast<char>(number | 0x80);
    }
    *next++ = static_cast<char>(number);
    size_ = static_cast<size_t>(next - open_piece_.data());
  }

  [[gnu::always_inline]] void end_repeats() {
    if (repeats_ == 0) return;
    put(0);
    put(repeats_);
    repeats_ = 0;
  }

  void end_piece();

  Pieces pieces_;
  std::string open_piece_ = std::string(piece_size + spare_size, '\0');
  size_t size_ = 0;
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

  /// Writes the field `name`: the count of rows, and for each column where its pieces start and stop among `pieces`.
  void write(JsonWriter& json, Pieces& pieces, std::string_view name) &&;

 private:
  std::vector<std::string_view> names_;
  std::vector<PackedColumn> columns_;
  size_t row_count_ = 0;
};

}  // namespace scorch::page
