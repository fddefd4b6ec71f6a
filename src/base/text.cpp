#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cwchar>

namespace scorch {
namespace {

/// C0 and C1 controls, line separators, and the marks that change the direction of text.
bool is_control(char32_t value) {
  return value < 0x20 || (value >= 0x7f && value < 0xa0) || (value >= 0x2028 && value <= 0x202e) ||
         (value >= 0x2066 && value <= 0x2069);
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

void append_escape(std::string& out, char byte) {
  switch (byte) {
    case '\n':
      out += "\\n";
      break;
    case '\t':
      out += "\\t";
      break;
    case '\r':
      out += "\\r";
      break;
    default:
      out += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
}

/// Removes the first character of `text` and returns its width.
size_t take_character(std::string_view& text) {
  const CodePoint point = decode_utf8(text);
  text.remove_prefix(std::max<size_t>(point.size, 1));
  const int width = point.size > 1 ? wcwidth(static_cast<wchar_t>(point.value)) : 1;
  return width < 0 ? 1 : static_cast<size_t>(width);
}

}  // namespace

CodePoint decode_utf8(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};

  const auto size = static_cast<uint8_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  char32_t value = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1U)) {
    if ((byte & 0xc0) != 0x80) return {};
    value = value << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest = {0, 0, 0x80, 0x800, 0x10000};
  if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000)) return {};
  return {value, size};
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const CodePoint point = decode_utf8(text);
    const bool plain = point.size > 0 && !is_control(point.value);
    if (plain) {
      out += text.substr(0, point.size);
    } else {
      append_escape(out, text[0]);
    }
    text.remove_prefix(plain ? point.size : 1);
  }
  return out;
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) {
    width += take_character(text);
  }
  return width;
}

std::string shortened(std::string_view text, size_t width) {
  size_t left = display_width(text);
  if (left <= width) return std::string(text);

  const std::string_view dots = width > 4 ? "..." : "";
  const size_t tail_width = dots.empty() ? 0 : (width - dots.size()) / 2;
  const size_t head_width = width - dots.size() - tail_width;

  std::string_view rest = text;
  size_t head_size = 0;
  for (size_t taken = 0; left > tail_width;) {
    const size_t character = take_character(rest);
    taken += character;
    left -= character;
    if (taken <= head_width) head_size = text.size() - rest.size();
  }
  return fmt::format("{}{}{}", text.substr(0, head_size), dots, rest);
}

std::string padded(std::string_view text, size_t width) {
  std::string out(text);
  out.append(width - std::min(width, display_width(text)), ' ');
  return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  if (text.empty()) return fields;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& character : out) {
    if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  }
  return out;
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string to_hex(Bytes bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out;
  for (const uint8_t byte : bytes) {
    out += digits[byte >> 4];
    out += digits[byte & 15];
  }
  return out;
}

std::string with_separators(uint64_t number) {
  std::string out = std::to_string(number);
  for (size_t position = out.size(); position > 3;) {
    position -= 3;
    out.insert(position, 1, ',');
  }
  return out;
}

std::string human_size(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "kMGTPE";
  double size = static_cast<double>(bytes) / 1000;
  size_t prefix = 0;
  for (; size >= 999.95; ++prefix) {
    size /= 1000;
  }
  return fmt::format("{:.1f} {}B", size, prefixes[prefix]);
}

std::optional<double> parse_decimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace scorch
