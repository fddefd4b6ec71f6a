#include "views/page/packed_table.h"

namespace scorch::page {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const auto byte_at = [&](size_t index) { return index < bytes.size() ? static_cast<uint8_t>(bytes[index]) : 0U; };
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  char* next = text.data();
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const uint32_t bits = byte_at(start) << 16 | byte_at(start + 1) << 8 | byte_at(start + 2);
    for (const int shift : {18, 12, 6, 0}) {
      *next++ = digits[bits >> shift & 63];
    }
  }
  const size_t padding = (3 - bytes.size() % 3) % 3;
  return std::move(text.replace(text.size() - padding, padding, padding, '='));
}

void PackedColumn::end_piece() {
  pieces_.push_back(open_piece_.substr(0, size_));
  size_ = 0;
}

Pieces PackedColumn::take() && {
  end_repeats();
  if (size_ > 0) end_piece();
  return std::move(pieces_);
}

void PackedTable::write(JsonWriter& json, Pieces& pieces, std::string_view name) && {
  json.key(name).begin_object().field("rows", row_count_).key("columns").begin_object();
  for (size_t index = 0; index < columns_.size(); ++index) {
    json.key(names_[index]).begin_array().value(pieces.size());
    for (std::string& piece : std::move(columns_[index]).take()) {
      pieces.push_back(std::move(piece));
    }
    json.value(pieces.size()).end_array();
  }
  json.end_object().end_object();
}

}  // namespace scorch::page
