// What the writer and the reader of packed names agree on. docs/packed-names.md describes the format.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace scorch::symbols::packed {

inline constexpr std::string_view magic = "SCNM";
inline constexpr uint64_t version = 1;
/// Frames at one address.
inline constexpr size_t deepest_inlining = 1024;

/// A module's columns, in the order in which they are stored.
enum Column : uint8_t {
  identity,
  offsets,
  generations,
  link_biases,
  symbol_steps,
  symbol_bounds,
  symbol_names,
  frame_counts,
  frame_functions,
  frame_files,
  frame_lines,
  column_count,
};

enum class SymbolStep : uint8_t { none, same, next };

/// How a column refers to a string. Higher values are `by_number` plus the string's number.
enum StringCode : uint8_t { as_expected, first_unused, by_number };

/// Strings by their numbers, of which 0 is the empty one.
struct Frame {
  uint32_t function = 0;
  uint32_t file = 0;
  uint32_t line = 0;
  bool operator==(const Frame&) const = default;
};

}  // namespace scorch::symbols::packed
