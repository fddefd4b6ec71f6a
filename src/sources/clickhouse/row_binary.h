// ClickHouse's RowBinary: little-endian numbers, and a LEB128 count before each string and array.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace scorch::clickhouse {

static_assert(std::endian::native == std::endian::little);

/// A column's type follows from the type of its value.
class RowWriter {
 public:
  template <class... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }
  Bytes bytes() const { return buffer_; }

 private:
  template <class Number>
  requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  void put(Number value) { ByteWriter(buffer_).write(value); }

  void put(std::string_view text) { ByteWriter(buffer_).counted_bytes(as_bytes(text)); }

  template <class Item>
  void put(const std::vector<Item>& items) {
    ByteWriter(buffer_).uleb128(items.size());
    for (const Item& item : items) {
      put(item);
    }
  }

  ByteBuffer buffer_;
};

/// Views that it fills point into the answer.
class RowReader {
 public:
  explicit RowReader(std::string_view answer) : cursor_(as_bytes(answer)) {}

  bool at_end() const { return cursor_.at_end(); }

  template <class... Values>
  Result<> read(Values&... values) {
    (get(values), ...);
    if (!cursor_.ok()) return malformed();
    return {};
  }

  static Failure malformed() {
    return fail("the server's answer is not what scorch's tables give. Check the address, and that it is ClickHouse.");
  }

 private:
  template <class Number>
  requires std::is_arithmetic_v<Number>
  void get(Number& value) { value = cursor_.read<Number>(); }

  void get(std::string_view& text) { text = as_text(cursor_.counted_bytes()); }
  void get(std::string& text) { text = as_text(cursor_.counted_bytes()); }

  template <class Item>
  void get(std::vector<Item>& items) {
    items.clear();
    for (uint64_t left = cursor_.uleb128(); left > 0 && cursor_.ok(); --left) {
      get(items.emplace_back());
    }
  }

  ByteCursor cursor_;
};

}  // namespace scorch::clickhouse
