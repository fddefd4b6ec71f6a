#include "views/page/packed_table.h"

#include <utility>

namespace scorch::page {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  const auto encode = [digits](const char* three, char* four) {
    const uint32_t bits = uint32_t{static_cast<uint8_t>(three[0])} << 16 |
                          uint32_t{static_cast<uint8_t>(three[1])} << 8 | static_cast<uint8_t>(three[2]);
    four[0] = digits[bits >> 18];
    four[1] = digits[bits >> 12 & 63];
    four[2] = digits[bits >> 6 & 63];
    four[3] = digits[bits & 63];
  };
  char* next = text.data();
  for (; bytes.size() >= 3; bytes.remove_prefix(3), next += 4) {
    encode(bytes.data(), next);
  }
  if (!bytes.empty()) encode(std::string(bytes).append(2, '\0').data(), next);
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
