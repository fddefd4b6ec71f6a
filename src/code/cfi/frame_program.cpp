#include "code/cfi/frame_program.h"

#include <dwarf.h>

#include <array>

namespace scorch::cfi {
namespace {

class FrameProgram {
 public:
  FrameProgram(const FrameSection& section, const FrameEntry& entry, LinkAddress target, FrameRow& row)
      : section_(section), entry_(entry), target_(raw(target)), location_(raw(entry.bounds.start)), row_(row) {}

  bool run() {
    if (!run(entry_.initial_instructions)) return false;
    initial_ = row_;
    return run(entry_.instructions);
  }

 private:
  using Kind = RegisterRule::Kind;

  /// The depth of DW_CFA_remember_state that is supported. Compilers use only one level.
  static constexpr size_t max_remembered = 8;
  /// Three instructions hold an operand in the low bits of their opcode.
  static constexpr uint8_t operand_bits = 0x3f;
  /// DW_CFA_AARCH64_negate_ra_state_with_pc, which older headers lack.
  static constexpr uint8_t negate_ra_state_with_pc = 0x2c;

  bool run(Bytes instructions) {
    ByteCursor cursor(instructions);
    while (!cursor.at_end() && location_ <= target_) {
      const uint8_t opcode = cursor.u8();
      const uint8_t operand = opcode & operand_bits;
      switch (opcode - operand) {
        case DW_CFA_advance_loc:
          advance(operand);
          break;
        case DW_CFA_offset:
          set(operand, Kind::saved_at_offset, scaled(cursor.uleb128()));
          break;
        case DW_CFA_restore:
          restore(operand);
          break;
        default:
          run_extended(opcode, cursor);
      }
    }
    return cursor.ok();
  }

  // Inlined so that the cursor stays in registers.
  [[gnu::always_inline]] void run_extended(uint8_t opcode, ByteCursor& cursor) {
    switch (opcode) {
      case DW_CFA_def_cfa_offset:
        row_.cfa_offset = static_cast<int64_t>(cursor.uleb128());
        return;
      case DW_CFA_advance_loc1:
        return advance(cursor.u8());
      case DW_CFA_advance_loc2:
        return advance(cursor.u16());
      case DW_CFA_advance_loc4:
        return advance(cursor.u32());
      case DW_CFA_remember_state:
        if (depth_ == max_remembered) return cursor.fail();
        store_unaligned(remembered_[depth_++].data(), row_);
        return;
      case DW_CFA_restore_state:
        if (depth_ == 0) return cursor.fail();
        row_ = load_unaligned<FrameRow>(remembered_[--depth_].data());
        return;
      case DW_CFA_nop:
      // The unwinder strips a signature from any return address, so it need not know which are signed.
      case DW_CFA_AARCH64_negate_ra_state:
      case negate_ra_state_with_pc:
        return;
      default:
        cursor = run_rare(opcode, cursor);
    }
  }

  ByteCursor run_rare(uint8_t opcode, ByteCursor cursor) {
    switch (opcode) {
      case DW_CFA_def_cfa:
        set_cfa_register(cursor.uleb128());
        row_.cfa_offset = static_cast<int64_t>(cursor.uleb128());
        break;
      case DW_CFA_def_cfa_sf:
        set_cfa_register(cursor.uleb128());
        row_.cfa_offset = scaled(cursor.sleb128());
        break;
      case DW_CFA_def_cfa_register:
        set_cfa_register(cursor.uleb128());
        break;
      case DW_CFA_def_cfa_offset_sf:
        row_.cfa_offset = scaled(cursor.sleb128());
        break;
      case DW_CFA_def_cfa_expression:
        row_.cfa_register = FrameRow::no_register;
        row_.cfa_expression = RegisterRule(Kind::is_expression, skip_expression(cursor));
        break;
      case DW_CFA_set_loc: {
        const uint64_t origin = raw(section_.address) + position_of(cursor) - cursor.position();
        location_ = read_frame_pointer(cursor, entry_.address_encoding, LinkAddress{origin});
        break;
      }
      case DW_CFA_GNU_args_size:
        cursor.uleb128();
        break;
      default:
        run_on_register(opcode, cursor);
    }
    return cursor;
  }

  void run_on_register(uint8_t opcode, ByteCursor& cursor) {
    const uint64_t number = cursor.uleb128();
    switch (opcode) {
      case DW_CFA_offset_extended:
        return set(number, Kind::saved_at_offset, scaled(cursor.uleb128()));
      case DW_CFA_offset_extended_sf:
        return set(number, Kind::saved_at_offset, scaled(cursor.sleb128()));
      case DW_CFA_GNU_negative_offset_extended:
        return set(number, Kind::saved_at_offset, scaled(-cursor.uleb128()));
      case DW_CFA_val_offset:
        return set(number, Kind::is_offset, scaled(cursor.uleb128()));
      case DW_CFA_val_offset_sf:
        return set(number, Kind::is_offset, scaled(cursor.sleb128()));
      case DW_CFA_restore_extended:
        return restore(number);
      case DW_CFA_undefined:
        return set(number, Kind::undefined, 0);
      case DW_CFA_same_value:
        return set(number, Kind::unchanged, 0);
      case DW_CFA_register:
        return set(number, Kind::in_register, static_cast<int64_t>(cursor.uleb128()));
      case DW_CFA_expression:
        return set(number, Kind::saved_at_expression, skip_expression(cursor));
      case DW_CFA_val_expression:
        return set(number, Kind::is_expression, skip_expression(cursor));
      default:
        return cursor.fail();
    }
  }

  void advance(uint64_t steps) { location_ += steps * entry_.code_alignment; }

  /// Multiplies as unsigned, so that a damaged operand wraps around and is no undefined behaviour.
  int64_t scaled(uint64_t factor) const {
    return static_cast<int64_t>(factor * static_cast<uint64_t>(entry_.data_alignment));
  }

  void set(uint64_t number, Kind kind, int64_t operand) {
    if (number < frame_register_count) row_.registers[number] = RegisterRule(kind, operand);
  }

  void restore(uint64_t number) {
    if (number < frame_register_count) row_.registers[number] = initial_.registers[number];
  }

  void set_cfa_register(uint64_t number) {
    row_.cfa_register = number < frame_register_count ? static_cast<uint8_t>(number) : FrameRow::no_register;
    row_.cfa_expression = {};
  }

  int64_t position_of(const ByteCursor& cursor) const { return cursor.rest().data() - section_.bytes.data(); }

  /// Skips an expression and returns its position.
  int64_t skip_expression(ByteCursor& cursor) const {
    const int64_t position = position_of(cursor);
    cursor.skip(cursor.uleb128());
    return position;
  }

  const FrameSection& section_;
  const FrameEntry& entry_;
  const uint64_t target_;
  uint64_t location_;
  FrameRow& row_;
  FrameRow initial_;
  size_t depth_ = 0;
  /// Rows saved by DW_CFA_remember_state. They are uninitialised bytes, because constructing them as `FrameRow`s would
  /// take longer than running a typical program.
  std::array<std::array<uint8_t, sizeof(FrameRow)>, max_remembered> remembered_;
};

}  // namespace

std::optional<FrameRules> run_frame_program(const FrameSection& section, const FrameEntry& entry, LinkAddress address) {
  std::optional<FrameRules> rules(std::in_place);
  rules->return_address_register = static_cast<uint8_t>(entry.return_address_register);
  rules->is_signal_frame = entry.is_signal_frame;
  rules->section = section.bytes;
  FrameProgram program(section, entry, address, rules->row);
  if (entry.return_address_register >= frame_register_count || !program.run()) rules.reset();
  return rules;
}

}  // namespace scorch::cfi
