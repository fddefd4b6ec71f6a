// Names from a profile are arbitrary bytes. These functions make them safe to print, and format and parse small values.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace scorch {

struct CodePoint {
  char32_t value = 0;
  /// In bytes; 0 where the text does not start with valid UTF-8.
  uint8_t size = 0;
};
CodePoint decode_utf8(std::string_view text);

/// Valid UTF-8 that cannot move a terminal's cursor, end a line or reorder text: control characters and stray bytes
/// become `\n`, `\t`, `\r` or `\xNN`.
std::string printable(std::string_view text);

/// Terminal columns that printable text takes. Wide characters count where the locale is UTF-8.
size_t display_width(std::string_view text);
/// Printable text cut to `width` columns, with "..." standing for its middle.
std::string shortened(std::string_view text, size_t width);
/// Printable text followed by spaces up to `width` columns.
std::string padded(std::string_view text, size_t width);

/// Keeps empty fields; an empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// What follows the last slash.
std::string_view base_name(std::string_view path);

std::string to_hex(Bytes bytes);
/// "1,234,567"
std::string with_separators(uint64_t number);
/// "1.2 MB"
std::string human_size(uint64_t bytes);

/// The whole text as an integer. Base 16 allows "0x", and base 0 picks 16 or 10 by that prefix.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  if ((base == 0 || base == 16) && (text.starts_with("0x") || text.starts_with("0X"))) {
    text.remove_prefix(2);
    base = 16;
  }
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base == 0 ? 10 : base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The whole text as a finite number, whatever the locale.
std::optional<double> parse_decimal(std::string_view text);

}  // namespace scorch
