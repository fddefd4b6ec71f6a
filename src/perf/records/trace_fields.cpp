#include "perf/records/trace_fields.h"

#include <fmt/core.h>

#include <bit>
#include <optional>

#include "base/text.h"

namespace scorch::records {
namespace {

std::optional<size_t> number_after(std::string_view label, std::string_view line) {
  const size_t at = line.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(at + label.size());
  return parse_integer<size_t>(rest.substr(0, rest.find(';')));
}

/// Takes a line such as "field:char comm[16];  offset:8;  size:16;  signed:1;".
TraceField parse_trace_field(std::string_view line) {
  const std::string_view declaration = line.substr(0, line.find(';'));
  const auto has = [&](std::string_view part) { return declaration.find(part) != std::string_view::npos; };
  const std::string_view before_size =
      declaration.substr(0, declaration.ends_with(']') ? declaration.rfind('[') : line.size());
  TraceField field{.name = std::string(before_size.substr(before_size.find_last_of(" *") + 1)),
                   .offset = number_after("offset:", line).value_or(0),
                   .size = number_after("size:", line).value_or(0)};
  if (has("__data_loc")) field.place = TraceField::Place::from_start;
  if (has("__rel_loc")) field.place = TraceField::Place::from_field;

  const bool is_word = std::has_single_bit(field.size) && field.size <= 8;
  if (has("[") || !is_word || field.place != TraceField::Place::inside) {
    field.kind = has("char") && !has("unsigned") ? TraceField::Kind::text : TraceField::Kind::bytes;
  } else if (has("*")) {
    field.kind = TraceField::Kind::pointer;
  } else if (number_after("signed:", line) == 1U) {
    field.kind = TraceField::Kind::signed_number;
  }
  return field;
}

uint64_t read_word(ByteCursor& cursor, size_t size) {
  return size == 1 ? cursor.u8() : size == 2 ? cursor.u16() : size == 4 ? cursor.u32() : cursor.u64();
}

}  // namespace

std::string TraceField::text_in(Bytes raw, bool byte_swapped) const {
  ByteCursor cursor(raw, byte_swapped);
  cursor.skip(offset);
  size_t length = size;
  if (place != Place::inside) {
    const uint32_t location = cursor.u32();
    if (place == Place::from_start && cursor.ok()) cursor = ByteCursor(raw);
    cursor.skip(location & 0xffff);
    length = location >> 16;
  }
  if (kind == Kind::text || kind == Kind::bytes) {
    const Bytes bytes = cursor.bytes(length);
    return kind == Kind::text ? std::string(text_before_nul(bytes)) : to_hex(bytes);
  }
  const uint64_t word = read_word(cursor, size);
  if (!cursor.ok()) return {};
  if (kind == Kind::pointer) return fmt::format("{:#x}", word);
  const size_t unused_bits = 64 - 8 * size;
  if (kind == Kind::signed_number) return std::to_string(static_cast<int64_t>(word << unused_bits) >> unused_bits);
  return std::to_string(word);
}

std::vector<TraceField> parse_trace_fields(std::string_view format) {
  std::vector<TraceField> fields;
  for (const std::string_view line : split(format, '\n')) {
    if (!trimmed(line).starts_with("field:")) continue;
    TraceField field = parse_trace_field(line);
    if (!field.name.starts_with("common_")) fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace scorch::records
