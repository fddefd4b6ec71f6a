#include "code/cfi/frame_entry.h"

#include <dwarf.h>

#include <string_view>

namespace scorch::cfi {
namespace {

constexpr uint8_t pointer_format_bits = 0x0f;

/// What both kinds of entry start with.
struct EntryStart {
  /// Past the start. It ends with the entry, and counts positions from the start of the section.
  ByteCursor body;
  /// Absent if this entry is a CIE itself.
  std::optional<uint64_t> cie_position;
};

EntryStart read_entry_start(const FrameSection& section, uint64_t position) {
  ByteCursor cursor(section.bytes);
  cursor.seek(position);
  uint64_t length = cursor.u32();
  const bool is_64_bit = length == UINT32_MAX;
  if (is_64_bit) length = cursor.u64();
  const uint64_t id_position = cursor.position();
  cursor.skip(length);
  if (!cursor.ok()) return {cursor};

  ByteCursor body(section.bytes.first(cursor.position()));
  body.seek(id_position);
  if (section.format == FrameFormat::eh_frame) {
    const uint32_t distance = body.u32();
    if (distance == 0) return {body};
    return {body, id_position - distance};
  }
  const uint64_t id = is_64_bit ? body.u64() : body.u32();
  if (id == (is_64_bit ? UINT64_MAX : UINT32_MAX)) return {body};
  return {body, id};
}

/// Each letter after the "z" announces a field of `data`.
bool read_augmentation(std::string_view letters, ByteCursor data, FrameEntry& entry) {
  for (const char letter : letters) {
    switch (letter) {
      case 'R':
        entry.address_encoding = data.u8();
        break;
      case 'S':
        entry.is_signal_frame = true;
        break;
      case 'P':  // The personality routine.
        read_frame_pointer(data, data.u8() & pointer_format_bits, LinkAddress{});
        break;
      case 'L':  // The encoding of the exception table's address.
        data.skip(1);
        break;
      case 'B':  // AArch64: signed with the B key.
      case 'G':  // AArch64: a tagged stack frame.
        break;
      default:
        return false;
    }
  }
  return data.ok();
}

bool read_common_entry(const FrameSection& section, uint64_t position, FrameEntry& entry) {
  EntryStart start = read_entry_start(section, position);
  ByteCursor& cursor = start.body;
  const uint8_t version = cursor.u8();
  if (start.cie_position || (version != 1 && version != 3 && version != 4)) return false;

  const std::string_view augmentation = cursor.c_string();
  if (version == 4) {
    if (cursor.u8() == 4) entry.address_encoding = DW_EH_PE_udata4;
    const uint8_t segment_size = cursor.u8();
    if (segment_size != 0) return false;
  }
  entry.code_alignment = cursor.uleb128();
  entry.data_alignment = cursor.sleb128();
  entry.return_address_register = version == 1 ? cursor.u8() : cursor.uleb128();

  entry.has_augmentation_data = augmentation.starts_with('z');
  const ByteCursor data(cursor.bytes(entry.has_augmentation_data ? cursor.uleb128() : 0));
  if (!read_augmentation(augmentation.substr(entry.has_augmentation_data ? 1 : 0), data, entry)) return false;
  entry.initial_instructions = cursor.rest();
  return cursor.ok();
}

uint64_t read_pointer_bits(ByteCursor& cursor, uint8_t format) {
  switch (format) {
    case DW_EH_PE_sdata4:
      return static_cast<uint64_t>(cursor.i32());
    case DW_EH_PE_udata4:
      return cursor.u32();
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return cursor.u64();
    case DW_EH_PE_udata2:
      return cursor.u16();
    case DW_EH_PE_sdata2:
      return static_cast<uint64_t>(cursor.read<int16_t>());
    case DW_EH_PE_uleb128:
      return cursor.uleb128();
    case DW_EH_PE_sleb128:
      return static_cast<uint64_t>(cursor.sleb128());
    default:
      cursor.fail();
      return 0;
  }
}

}  // namespace

uint64_t read_frame_pointer(ByteCursor& cursor, uint8_t encoding, LinkAddress origin) {
  const uint64_t own_address = raw(origin) + cursor.position();
  const uint64_t value = read_pointer_bits(cursor, encoding & pointer_format_bits);
  const int base = encoding & ~pointer_format_bits;
  if (base == DW_EH_PE_pcrel) return own_address + value;
  if (base != DW_EH_PE_absptr) cursor.fail();
  return value;
}

std::optional<FrameEntry> read_frame_entry(const FrameSection& section, uint64_t position) {
  EntryStart start = read_entry_start(section, position);
  FrameEntry entry;
  if (!start.cie_position || !read_common_entry(section, *start.cie_position, entry)) return std::nullopt;

  ByteCursor& cursor = start.body;
  const uint64_t first = read_frame_pointer(cursor, entry.address_encoding, section.address);
  const uint64_t size = read_pointer_bits(cursor, entry.address_encoding & pointer_format_bits);
  entry.bounds = {LinkAddress{first}, LinkAddress{first + size}};
  if (entry.has_augmentation_data) cursor.skip(cursor.uleb128());
  entry.instructions = cursor.rest();
  if (!cursor.ok()) return std::nullopt;
  return entry;
}

std::optional<uint64_t> next_frame_entry(const FrameSection& section, uint64_t position) {
  const ByteCursor body = read_entry_start(section, position).body;
  if (!body.ok()) return std::nullopt;
  return body.position() + body.remaining();
}

}  // namespace scorch::cfi
