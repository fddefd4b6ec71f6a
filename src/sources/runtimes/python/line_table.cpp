#include "sources/runtimes/python/line_table.h"

#include <algorithm>

namespace scorch::runtimes::python {
namespace {

constexpr int64_t no_line = 0;

/// Six bits in each byte, lowest first. No sound one has more than 32 bits.
uint64_t read_varint(ByteCursor& cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 36; shift += 6) {
    const uint8_t byte = cursor.u8();
    value |= uint64_t{byte & 0x3fU} << shift;
    if ((byte & 0x40) == 0) return value;
  }
  cursor.fail();
  return 0;
}

int64_t read_signed_varint(ByteCursor& cursor) {
  const uint64_t value = read_varint(cursor);
  const auto size = static_cast<int64_t>(value >> 1);
  return (value & 1) != 0 ? -size : size;
}

}  // namespace

LineTable::LineTable(unsigned minor_version, Bytes table, uint32_t first_line) : first_line_(first_line) {
  ByteCursor cursor(table);
  if (minor_version <= 9) {
    read_steps(cursor);
  } else if (minor_version == 10) {
    read_ranges(cursor);
  } else {
    read_locations(cursor);
  }
}

uint32_t LineTable::line_at(int32_t position) const {
  if (position < 0) return first_line_;
  const auto row = std::ranges::upper_bound(rows_, static_cast<uint32_t>(position), {}, &Row::end);
  return row != rows_.end() ? row->line : 0;
}

/// Each pair says after how many bytes the line changes, and by how much. The last line holds to the end.
void LineTable::read_steps(ByteCursor& cursor) {
  int64_t line = first_line_;
  while (cursor.remaining() >= 2) {
    add(cursor.u8(), line);
    line += cursor.read<int8_t>();
  }
  add(UINT32_MAX, line);
}

/// Each pair has a length in bytes, and by how much the line changes before those.
void LineTable::read_ranges(ByteCursor& cursor) {
  int64_t line = first_line_;
  while (cursor.remaining() >= 2) {
    const uint8_t length = cursor.u8();
    const auto step = cursor.read<int8_t>();
    if (step != INT8_MIN) line += step;
    add(length, step != INT8_MIN ? line : no_line);
  }
}

/// Each entry starts with a byte that has its highest bit set, a form and a length. The columns that follow never have
/// that bit set, and are passed over.
void LineTable::read_locations(ByteCursor& cursor) {
  enum : uint8_t { same_line = 10, no_columns = 13, long_form = 14, no_location = 15 };
  int64_t line = first_line_;
  while (!cursor.at_end()) {
    const uint8_t first = cursor.u8();
    if ((first & 0x80) == 0) continue;
    const int form = (first >> 3) & 15;
    if (form == no_columns || form == long_form) {
      line += read_signed_varint(cursor);
    } else if (form > same_line && form < no_columns) {
      line += form - same_line;
    }
    const uint64_t code_units = (first & 7U) + 1;
    if (cursor.ok()) add(code_units * 2, form != no_location ? line : no_line);
  }
}

void LineTable::add(uint64_t length, int64_t line) {
  if (length == 0) return;
  const uint64_t start = rows_.empty() ? 0 : rows_.back().end;
  const Row row = {static_cast<uint32_t>(std::min<uint64_t>(start + length, UINT32_MAX)),
                   line > 0 && line <= INT32_MAX ? static_cast<uint32_t>(line) : 0};
  if (!rows_.empty() && rows_.back().line == row.line) rows_.pop_back();
  rows_.push_back(row);
}

}  // namespace scorch::runtimes::python
