// How DWARF encodes single values.
#pragma once

#include <compare>
#include <cstdint>

#include "base/bytes.h"

namespace scorch::dwarf {

/// What the sizes of a unit's values depend on.
struct Encoding {
  uint16_t version = 0;
  uint8_t address_size = 0;
  uint8_t offset_size = 4;
  auto operator<=>(const Encoding&) const = default;
};

/// What a value's number means, whatever its size in the file.
enum class ValueKind : uint8_t {
  absent,
  /// Also an offset into a section that the attribute implies.
  constant,
  address,
  address_index,
  range_list_index,
  /// The number is the string's position in the bytes that were being read.
  string_in_place,
  string_offset,
  line_string_offset,
  string_index,
  supplement_string_offset,
  unit_reference,
  file_reference,
  supplement_reference,
  /// Blocks, flags and the like, which nothing here needs.
  other,
};

struct Value {
  uint64_t number = 0;
  ValueKind kind = ValueKind::absent;
  explicit operator bool() const { return kind != ValueKind::absent; }
};

/// Special values of `Form::size`, for forms whose size is not fixed.
enum : uint8_t {
  size_of_leb128 = 0xf0,
  size_of_string,
  size_of_block1,
  size_of_block2,
  size_of_block4,
  size_of_block,
  size_of_indirect,
  size_unknown,
};

/// A DW_FORM, worked out for one encoding.
struct Form {
  ValueKind kind = ValueKind::other;
  uint8_t size = size_unknown;
  bool has_fixed_size() const { return size < size_of_leb128; }
};

Form form_of(uint64_t code, const Encoding& encoding);

inline uint64_t read_unsigned(ByteCursor& cursor, uint8_t size) {
  switch (size) {
    case 1:
      return cursor.u8();
    case 2:
      return cursor.u16();
    case 3: {
      const uint64_t low = cursor.u16();
      return low | uint64_t{cursor.u8()} << 16;
    }
    case 4:
      return cursor.u32();
    case 8:
      return cursor.u64();
    default:
      cursor.skip(size);
      return 0;
  }
}

Value read_variable_value(ByteCursor& cursor, Form form, const Encoding& encoding);

/// An unknown form fails the cursor, since nothing after it can be found.
inline Value read_value(ByteCursor& cursor, Form form, const Encoding& encoding) {
  if (form.has_fixed_size()) return {read_unsigned(cursor, form.size), form.kind};
  return read_variable_value(cursor, form, encoding);
}

/// Reads the length that starts a unit or a table, notes the size of its offsets, and returns the position of its end.
/// Fails the cursor if that lies outside.
uint64_t read_initial_length(ByteCursor& cursor, Encoding& encoding);

/// Linkers point the DWARF of code that they dropped at 0, or at one of the last two addresses.
inline bool is_discarded(uint64_t address, const Encoding& encoding) {
  return address == 0 || address >= (encoding.address_size == 4 ? UINT32_MAX : UINT64_MAX) - 1;
}

}  // namespace scorch::dwarf
