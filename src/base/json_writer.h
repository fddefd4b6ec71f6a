#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "base/output.h"

namespace scorch {

/// Streams compact JSON. Strings come out as valid UTF-8 that is also safe inside an HTML script element.
class JsonWriter {
 public:
  explicit JsonWriter(Output& output) : output_(output) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  /// A byte that is not UTF-8 becomes the text `\xNN`, so that different names stay different.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool flag) { return literal(flag ? "true" : "false"); }
  /// Infinities and NaN become null.
  JsonWriter& value(double number);
  JsonWriter& value(std::signed_integral auto number) { return signed_value(number); }
  JsonWriter& value(std::unsigned_integral auto number) { return unsigned_value(number); }
  JsonWriter& null() { return literal("null"); }
  /// A "0x..." string, since many readers lose the low bits of large numbers.
  JsonWriter& address(uint64_t value);

  template <class T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  /// Ends a document with a newline. Another may follow, as in JSON lines.
  void end_line();

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& literal(std::string_view text);
  JsonWriter& signed_value(int64_t number);
  JsonWriter& unsigned_value(uint64_t number);

  Output& output_;
  bool needs_comma_ = false;
};

}  // namespace scorch
