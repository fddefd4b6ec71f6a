// What the writer and the reader of packed names agree on. docs/internals/packed-names.md describes the format.
// The numbers of these enums are stored in recordings. Never change or reuse one.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace scorch::symbols::packed {

inline constexpr std::string_view magic = "SCNM";
inline constexpr uint64_t version = 1;
/// The most frames that one address may have.
inline constexpr size_t deepest_inlining = 1024;

/// A module's columns, in the order in which they are stored.
enum Column : uint8_t {
  identity = 0,
  offsets = 1,
  generations = 2,
  link_biases = 3,
  symbol_steps = 4,
  symbol_bounds = 5,
  symbol_names = 6,
  frame_counts = 7,
  frame_functions = 8,
  frame_files = 9,
  frame_lines = 10,
  symbol_units = 11,
  other_names = 12,
  column_count,
};

/// Whether an address has no symbol, the latest symbol again, or a new one.
enum class SymbolStep : uint8_t { none = 0, same = 1, next = 2 };

/// How a column refers to a string. Higher values are `by_number` plus the string's number.
enum StringCode : uint8_t { as_expected = 0, first_unused = 1, by_number = 2 };

/// `function` and `file` are numbers of strings. Number 0 is the empty string.
struct Frame {
  uint32_t function = 0;
  uint32_t file = 0;
  uint32_t line = 0;
  bool operator==(const Frame&) const = default;
};

}  // namespace scorch::symbols::packed
