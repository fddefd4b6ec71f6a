// The layouts are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#include "code/elf/zip_archive.h"

#include <algorithm>
#include <bit>

namespace scorch::elf {
namespace {

/// A 32-bit field with this value has its real value in a ZIP64 record.
constexpr uint64_t see_zip64 = UINT32_MAX;

ByteCursor zip_cursor(Bytes bytes, uint64_t position) {
  ByteCursor cursor(bytes, std::endian::native != std::endian::little);
  cursor.seek(position);
  return cursor;
}

std::optional<uint64_t> central_directory_offset(Bytes archive) {
  constexpr size_t end_record_size = 22;
  constexpr size_t locator_size = 20;
  // Only a comment can follow the end record.
  const size_t tail = archive.size() - std::min<size_t>(archive.size(), end_record_size + UINT16_MAX);
  const size_t found = as_text(archive.subspan(tail)).rfind("PK\5\6");
  if (found == std::string_view::npos) return std::nullopt;
  const uint64_t offset = zip_cursor(archive, tail + found + 16).u32();
  if (offset != see_zip64) return offset;

  ByteCursor locator = zip_cursor(archive, tail + found - locator_size);
  if (as_text(locator.bytes(4)) != "PK\6\7") return std::nullopt;
  locator.skip(4);
  return zip_cursor(archive, locator.u64() + 48).u64();
}

ByteCursor zip64_fields(Bytes extra) {
  ByteCursor cursor = zip_cursor(extra, 0);
  while (cursor.ok() && !cursor.at_end()) {
    const uint16_t id = cursor.u16();
    const Bytes fields = cursor.bytes(cursor.u16());
    if (id == 1) return zip_cursor(fields, 0);
  }
  return zip_cursor({}, 0);
}

/// The local header has an extra field of its own, which is where tools put the padding that aligns a member.
Bytes member_bytes(Bytes archive, uint64_t header_offset, uint64_t size) {
  ByteCursor header = zip_cursor(archive, header_offset);
  if (as_text(header.bytes(4)) != "PK\3\4") return {};
  header.skip(22);
  const size_t name_size = header.u16();
  header.skip(name_size + header.u16());
  return header.bytes(size);
}

}  // namespace

std::optional<Bytes> stored_member_at(Bytes archive, FileOffset offset) {
  const std::optional<uint64_t> directory = central_directory_offset(archive);
  if (!directory) return std::nullopt;
  ByteCursor entry = zip_cursor(archive, *directory);
  while (as_text(entry.bytes(4)) == "PK\1\2") {
    entry.skip(6);  // Versions and flags.
    const bool is_stored = entry.u16() == 0;
    entry.skip(8);  // The time and the checksum.
    const uint64_t stored_size = entry.u32();
    uint64_t size = entry.u32();
    const uint16_t name_size = entry.u16();
    const uint16_t extra_size = entry.u16();
    const uint16_t comment_size = entry.u16();
    entry.skip(8);  // The disk and the attributes.
    uint64_t header_offset = entry.u32();
    entry.skip(name_size);
    ByteCursor wide = zip64_fields(entry.bytes(extra_size));
    entry.skip(comment_size);
    if (size == see_zip64) size = wide.u64();
    if (stored_size == see_zip64) wide.skip(8);
    if (header_offset == see_zip64) header_offset = wide.u64();

    constexpr uint64_t largest_header = 30 + 2 * UINT16_MAX;
    if (!entry.ok() || !is_stored || raw(offset) - header_offset > size + largest_header) continue;
    const Bytes bytes = member_bytes(archive, header_offset, size);
    if (!bytes.empty() && raw(offset) - static_cast<uint64_t>(bytes.data() - archive.data()) < bytes.size()) {
      return bytes;
    }
  }
  return std::nullopt;
}

}  // namespace scorch::elf
