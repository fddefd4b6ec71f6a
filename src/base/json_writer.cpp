#include "base/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace scorch {
namespace {

bool is_plain_in_json(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
}

/// Writes the first character of `text`, which is not plain, and returns its size.
size_t write_json_special(Output& output, std::string_view text) {
  const CodePoint point = decode_utf8(text);
  if (point.size == 0) {
    output.print("\\\\x{:02x}", static_cast<uint8_t>(text[0]));
    return 1;
  }
  if (point.value == '"' || point.value == '\\') {
    output.print("\\{}", text[0]);
  } else if (point.value < 0xa0 || point.value == 0x2028 || point.value == 0x2029) {
    output.print("\\u{:04x}", static_cast<uint32_t>(point.value));
  } else {
    output.write(text.substr(0, point.size));
  }
  return point.size;
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  output_.put(':');
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  literal("\"");
  while (!text.empty()) {
    const auto plain = static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_plain_in_json) - text.begin());
    output_.write(text.substr(0, plain));
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(write_json_special(output_, text));
  }
  output_.put('"');
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  return std::isfinite(number) ? literal(fmt::to_string(number)) : null();
}

JsonWriter& JsonWriter::address(uint64_t value) {
  literal("\"0x");
  output_.print("{:x}\"", value);
  return *this;
}

void JsonWriter::end_line() {
  output_.put('\n');
  needs_comma_ = false;
}

JsonWriter& JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  output_.put(bracket);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  if (needs_comma_) output_.put(',');
  output_.write(text);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::signed_value(int64_t number) {
  const fmt::format_int text(number);
  return literal({text.data(), text.size()});
}

JsonWriter& JsonWriter::unsigned_value(uint64_t number) {
  const fmt::format_int text(number);
  return literal({text.data(), text.size()});
}

}  // namespace scorch
