#pragma once

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace scorch::script {

/// Builds the text of one sample or record. Once it has grown, nothing but `print` parses a format or allocates.
/// A width is the least number of bytes, as in printf.
class LineBuffer {
 public:
  std::string_view view() const { return {bytes_.data(), size_}; }
  size_t size() const { return size_; }
  void clear() { size_ = 0; }

  void put(char character) { *extend(1) = character; }
  void text(std::string_view text) {
    if (!text.empty()) std::memcpy(extend(text.size()), text.data(), text.size());
  }
  /// Text from a recording, made printable and aligned right.
  void name(std::string_view name, size_t width = 0);
  /// Fills with spaces until the text that began at `start` has this width.
  void pad(size_t start, size_t width) {
    if (size_ - start < width) fill(' ', width - (size_ - start));
  }

  void decimal(std::integral auto value, size_t width = 0, char filler = ' ') {
    std::array<char, 20> digits;
    const auto length = static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), value).ptr - digits.data());
    if (length < width) fill(filler, width - length);
    text({digits.data(), length});
  }

  void hex(uint64_t value, size_t width = 0, char filler = ' ') {
    const size_t length = (64 - static_cast<size_t>(std::countl_zero(value | 1)) + 3) / 4;
    if (length < width) fill(filler, width - length);
    char* const first = extend(length);
    for (char* digit = first + length; digit != first; value >>= 4) {
      *--digit = "0123456789abcdef"[value & 15];
    }
  }

  /// "4K", or "N/A" for 0.
  void page_size(uint64_t bytes);
  /// Rows of offset, hexadecimal bytes and characters. `first_prefix` starts the first row, `prefix` the others.
  void hex_dump(Bytes bytes, size_t row_size, std::string_view first_prefix, std::string_view prefix,
                std::string_view after_offset);

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    text(fmt::vformat(format, fmt::make_format_args(args...)));
  }

 private:
  char* extend(size_t count) {
    if (count > bytes_.size() - size_) [[unlikely]] {
      bytes_.resize((size_ + count) * 2);
    }
    size_ += count;
    return bytes_.data() + size_ - count;
  }
  void fill(char character, size_t count) { std::memset(extend(count), character, count); }

  std::vector<char> bytes_ = std::vector<char>(256);
  size_t size_ = 0;
};

}  // namespace scorch::script
