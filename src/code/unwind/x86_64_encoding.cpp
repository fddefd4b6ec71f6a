#include "code/unwind/x86_64_encoding.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace scorch::unwind::x86_64 {
namespace {

// What follows each opcode, sixteen opcodes to a row:
//   .  nothing        b  1 byte      w  2 bytes       e  3 bytes        d  4 bytes     a  8 bytes
//   z  2 or 4 bytes   v  2, 4 or 8 bytes, both by the size of the operands
//   m  ModRM          B  ModRM and b                  Z  ModRM and z
//   p  it is a prefix                x  it is invalid, or an escape that is taken before the table is read
constexpr std::array<std::string_view, 16> plain_formats = {
    "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzpxmmmmbzpx", "mmmmbzpxmmmmbzpx",  // 00
    "pppppppppppppppp", "................", "xxxmppppzZbB....", "bbbbbbbbbbbbbbbb",  // 40
    "BZxBmmmmmmmmmmmm", "..........x.....", "aaaa....bz......", "bbbbbbbbvvvvvvvv",  // 80
    "BBw.xxBZe.w..bx.", "mmmmxxx.mmmmmmmm", "bbbbbbbbddxb....", "p.pp..mm......mm",  // c0
};
constexpr std::array<std::string_view, 16> formats_after_0f = {
    "mmmmx.....x.xm.B", "mmmmmmmmmmmmmmmm", "mmmmxxxxmmmmmmmm", "......x.xxxxxxxx",  // 00
    "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",  // 40
    "dddddddddddddddd", "mmmmmmmmmmmmmmmm", "...mBmmm...mBmmm", "mmmmmmmmmmBmmmmm",  // 80
    "mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",  // c0
};

char format_of(uint8_t map, uint8_t opcode) {
  if (map == Fields::plain) return plain_formats[opcode >> 4][opcode & 15];
  if (map == Fields::after_0f) return formats_after_0f[opcode >> 4][opcode & 15];
  return map == Fields::after_0f3a ? 'B' : 'm';
}

class Splitter {
 public:
  explicit Splitter(Bytes code) : cursor_(code.first(std::min(code.size(), max_length))) {}

  std::optional<Fields> run() {
    read_opcode(read_prefixes());
    const char format = format_of(fields_.map, fields_.opcode);
    if (format == 'x' || format == 'p') return std::nullopt;

    if (format == 'm' || format == 'B' || format == 'Z') {
      read_modrm();
    } else {
      fields_.rm = extended(fields_.opcode, extends_base);
    }
    fields_.immediate = read_signed(immediate_size(format));
    if (!cursor_.ok()) return std::nullopt;
    fields_.length = static_cast<uint8_t>(cursor_.position());
    return fields_;
  }

 private:
  static constexpr size_t max_length = 15;
  /// The bits of REX.
  static constexpr uint8_t extends_base = 1;
  static constexpr uint8_t extends_index = 2;
  static constexpr uint8_t extends_reg = 4;
  static constexpr uint8_t widens = 8;

  uint8_t extended(unsigned field, uint8_t rex_bit) const {
    return static_cast<uint8_t>((field & 7) | ((rex_ & rex_bit) != 0 ? 8 : 0));
  }

  /// Returns the first byte that is no prefix.
  uint8_t read_prefixes() {
    uint8_t byte = cursor_.u8();
    for (; format_of(Fields::plain, byte) == 'p'; byte = cursor_.u8()) {
      // REX counts only as the last prefix.
      rex_ = (byte & 0xf0) == 0x40 ? byte : 0;
      if (byte == 0x66) fields_.is_narrow = true;
      if (byte == 0x67) has_short_addresses_ = true;
      if (byte == 0xf2 || byte == 0xf3) fields_.repeat_prefix = byte;
    }
    fields_.has_rex = rex_ != 0;
    fields_.is_wide = (rex_ & widens) != 0;
    return byte;
  }

  void read_opcode(uint8_t first) {
    fields_.opcode = first;
    if (first == 0xc4 || first == 0xc5 || first == 0x62) {
      read_vector_prefix(first);
      fields_.opcode = cursor_.u8();
    } else if (first == 0x0f) {
      const uint8_t second = cursor_.u8();
      fields_.map = second == 0x38 ? Fields::after_0f38 : second == 0x3a ? Fields::after_0f3a : Fields::after_0f;
      fields_.opcode = fields_.map == Fields::after_0f ? second : cursor_.u8();
    }
  }

  /// VEX in two bytes (c5) or three (c4), or EVEX (62). They hold register numbers inverted.
  void read_vector_prefix(uint8_t kind) {
    constexpr std::array<uint8_t, 4> implied_prefixes = {0, 0, 0xf3, 0xf2};
    const bool is_short = kind == 0xc5;
    const uint8_t first = cursor_.u8();
    const uint8_t second = is_short ? first : cursor_.u8();
    if (kind == 0x62) cursor_.u8();

    rex_ = static_cast<uint8_t>((first >> 5 ^ 7) & (is_short ? extends_reg : 7));
    fields_.is_vector_encoded = true;
    fields_.map = static_cast<uint8_t>(is_short ? 1 : std::max(first & 7, 1));
    fields_.vex_register = static_cast<uint8_t>((second >> 3 & 15) ^ 15);
    fields_.repeat_prefix = implied_prefixes[second & 3];
  }

  void read_modrm() {
    constexpr unsigned has_sib = 4;
    constexpr unsigned no_index = 4;
    constexpr unsigned lacks_base = 5;
    const unsigned modrm = cursor_.u8();
    const unsigned mode = modrm >> 6;
    fields_.reg = extended(modrm >> 3, extends_reg);
    fields_.rm = extended(modrm, extends_base);
    fields_.is_memory = mode != 3;
    if (!fields_.is_memory) return;

    const bool uses_sib = (modrm & 7) == has_sib;
    if (uses_sib) {
      const unsigned sib = cursor_.u8();
      fields_.has_index = extended(sib >> 3, extends_index) != no_index;
      fields_.rm = extended(sib, extends_base);
    }
    const bool is_absolute = mode == 0 && (fields_.rm & 7) == lacks_base;
    if (is_absolute) fields_.rm = uses_sib ? Fields::no_base : Fields::program_counter;
    fields_.displacement = read_signed(mode == 2 || is_absolute ? 4 : mode);
  }

  size_t immediate_size(char format) const {
    const size_t operand_size = fields_.is_narrow && !fields_.is_wide ? 2 : 4;
    // In these two groups only `test` has an immediate.
    if (fields_.map == Fields::plain && (fields_.opcode == 0xf6 || fields_.opcode == 0xf7) && fields_.variant() < 2) {
      return fields_.opcode == 0xf6 ? 1 : operand_size;
    }
    switch (format) {
      case 'b':
      case 'B':
        return 1;
      case 'w':
        return 2;
      case 'e':
        return 3;
      case 'd':
        return 4;
      case 'a':
        return has_short_addresses_ ? 4 : 8;
      case 'z':
      case 'Z':
        return operand_size;
      case 'v':
        return fields_.is_wide ? 8 : operand_size;
      default:
        return 0;
    }
  }

  /// Only the two sizes that offsets come in are read. Others are skipped.
  int64_t read_signed(size_t size) {
    if (size == 1) return static_cast<int8_t>(cursor_.u8());
    if (size == 4) return static_cast<int32_t>(cursor_.u32());
    cursor_.bytes(size);
    return 0;
  }

  ByteCursor cursor_;
  Fields fields_;
  uint8_t rex_ = 0;
  bool has_short_addresses_ = false;
};

}  // namespace

std::optional<Fields> split_instruction(Bytes code) {
  return Splitter(code).run();
}

}  // namespace scorch::unwind::x86_64
