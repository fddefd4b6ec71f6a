#include "views/script/line_buffer.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace scorch::script {

void LineBuffer::name(std::string_view name, size_t width) {
  std::string escaped;
  if (!std::all_of(name.begin(), name.end(), [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    escaped = printable(name);
    name = escaped;
  }
  if (name.size() < width) fill(' ', width - name.size());
  text(name);
}

void LineBuffer::page_size(uint64_t bytes) {
  if (bytes == 0) return text("N/A");
  size_t unit = 0;
  for (; bytes >= 1024 && unit < 3; bytes /= 1024) {
    ++unit;
  }
  decimal(bytes);
  put("BKMG"[unit]);
}

void LineBuffer::hex_dump(Bytes bytes, size_t row_size, std::string_view first_prefix, std::string_view prefix,
                          std::string_view after_offset) {
  for (size_t offset = 0; offset < bytes.size(); offset += row_size) {
    const Bytes row = bytes.subspan(offset, std::min(row_size, bytes.size() - offset));
    text(offset == 0 ? first_prefix : prefix);
    hex(offset, 4, '0');
    text(after_offset);
    const size_t start = size_;
    for (const uint8_t byte : row) {
      put(' ');
      hex(byte, 2, '0');
    }
    pad(start, row_size * 3 + 2);
    for (const uint8_t byte : row) {
      put(byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.');
    }
    pad(start, row_size * 4 + 2);
    put('\n');
  }
}

}  // namespace scorch::script
