#include <optional>

#include "code/unwind/aarch64.h"

namespace scorch::unwind::aarch64 {
namespace {

constexpr Encoding call = {0xfc000000, 0x94000000};
/// blr, and its forms that authenticate.
constexpr Encoding call_register = {0xfefff000, 0xd63f0000};
constexpr Encoding authenticated_return = {0xfffffbff, 0xd65f0bff};
constexpr Encoding any_jump_to_register = {0xfe000000, 0xd6000000};
constexpr Encoding branch_on_flags = {0xff000000, 0x54000000};
constexpr Encoding branch_on_zero = {0x7e000000, 0x34000000};
constexpr Encoding branch_on_bit = {0x7e000000, 0x36000000};
constexpr Encoding breakpoint = {0xffe0001f, 0xd4200000};
constexpr Encoding undefined = {0xffff0000, 0};
constexpr Encoding nop = {0xffffffff, 0xd503201f};

constexpr Encoding plt_push = {0xffffffff, 0xa9bf7bf0};  // stp x16, x30, [sp, #-16]!
constexpr Encoding plt_add = {0xffc003ff, 0x91000210};   // add x16, x16, #slot

/// Each of these two also covers `sub`, in 64 bits and without setting flags.
constexpr Encoding add_immediate = {0xbf800000, 0x91000000};
constexpr Encoding add_register_to_sp = {0xbfe0ffff, 0x8b2063ff};
constexpr Encoding move_immediate = {0xffe00000, 0xd2800000};
constexpr Encoding mask_into_sp = {0xff80001f, 0x9200001f};
constexpr Encoding any_add_into_sp = {0xbfe0001f, 0x8b20001f};
constexpr Encoding compute_with_immediate = {0x1c000000, 0x10000000};
constexpr Encoding compute_with_registers = {0x0e000000, 0x0a000000};
constexpr Encoding convert_float = {0x5f20fc00, 0x1e200000};
constexpr Encoding move_from_vector = {0xbfe0ec00, 0x0e002c00};
constexpr Encoding read_system_register = {0xfff00000, 0xd5300000};

constexpr Encoding any_access = {0x0a000000, 0x08000000};
constexpr Encoding access_pair = {0x3a000000, 0x28000000};
constexpr Encoding access_scaled = {0x3b000000, 0x39000000};
constexpr Encoding access_unscaled = {0x3b200000, 0x38000000};
constexpr Encoding access_structures_and_advance = {0xbe800000, 0x0c800000};
constexpr Encoding load_literal = {0x3b000000, 0x18000000};
constexpr Encoding atomic_operation = {0x3b200c00, 0x38200000};

class Decoder {
 public:
  Decoder(const elf::ElfFile& file, LinkAddress address, uint32_t word) : file_(file), address_(address), word_(word) {
    instruction_.flow = Flow::next;
    instruction_.length = instruction_size;
  }

  Instruction run() {
    if (is(any_access)) {
      describe_access();
    } else {
      describe_flow();
      describe_computation();
    }
    return instruction_;
  }

 private:
  bool is(Encoding encoding) const { return encoding.matches(word_); }
  uint32_t field(unsigned low, unsigned width) const { return word_ >> low & ((1U << width) - 1); }
  int64_t signed_field(unsigned low, unsigned width) const {
    return static_cast<int32_t>(word_ << (32 - low - width)) >> (32 - width);
  }

  /// For the fields in which 31 stands for the zero register.
  Role data_register(unsigned low) const {
    const uint32_t number = field(low, 5);
    return number == fp ? Role::frame_pointer : number == lr ? Role::link_register : Role::other;
  }
  Role address_register(unsigned low) const { return field(low, 5) == sp ? Role::stack_pointer : data_register(low); }

  void describe_flow() {
    if (is(jump) || is(call)) {
      instruction_.leads_to(is(call) ? Flow::call : Flow::jump, signed_field(0, 26) * instruction_size);
    } else if (is(branch_on_flags) || is(branch_on_zero) || is(branch_on_bit)) {
      instruction_.leads_to(Flow::branch, signed_field(5, is(branch_on_bit) ? 14 : 19) * instruction_size);
    } else if (is(call_register)) {
      instruction_.flow = Flow::call;
    } else if (is(return_to_lr) || is(authenticated_return)) {
      instruction_.flow = Flow::return_to_caller;
    } else if (is(any_jump_to_register)) {
      describe_indirect_jump();
    } else if (is(breakpoint) || is(undefined)) {
      instruction_.flow = Flow::trap;
    } else if (is(nop)) {
      instruction_.flow = Flow::padding;
    }
  }

  void describe_indirect_jump() {
    const auto earlier = [this](int64_t count) { return word_at(file_, address_, -count); };
    // A `switch` adds an offset from its table to the address of a label, and jumps to the sum.
    constexpr Encoding add_offset = {0xff000000, 0x8b000000};
    const uint32_t target = field(5, 5);
    const bool is_switch = add_offset.matches(earlier(1)) && (earlier(1) & 31) == target;
    // Landing pads for calls accept a jump through these two registers only, so GCC and linkers use no other.
    const bool may_be_tail_call = is(jump_to_register) && !is_switch && (target == 16 || target == 17);
    instruction_.flow = may_be_tail_call ? Flow::indirect_jump : Flow::dispatch;

    // A PLT may authenticate its target between these two. Its header pushes two words for the resolver to remove.
    if (may_be_tail_call && (plt_add.matches(earlier(1)) || plt_add.matches(earlier(2)))) {
      instruction_.flow = Flow::tail_call;
      if (plt_push.matches(earlier(4))) instruction_.moves_stack_pointer(16);
    }
  }

  void describe_computation() {
    const int64_t sign = field(30, 1) != 0 ? -1 : 1;
    if (is(add_immediate)) {
      instruction_.sets(address_register(0), address_register(5), sign * (field(10, 12) << 12 * field(22, 1)));
    } else if (const auto size = is(add_register_to_sp) ? constant_in(field(16, 5)) : std::nullopt) {
      instruction_.moves_stack_pointer(sign * *size);
    } else if (is(mask_into_sp) || is(any_add_into_sp)) {
      instruction_.overwrites(Role::stack_pointer);
    } else if (is(compute_with_immediate) || is(compute_with_registers) || converts_to_integer() ||
               is(move_from_vector) || is(read_system_register)) {
      instruction_.overwrites(data_register(0));
    }
  }

  bool converts_to_integer() const {
    const uint32_t kind = field(16, 3);
    return is(convert_float) && kind != 2 && kind != 3 && kind != 7;
  }

  /// The size of a frame above 4 KB fits in no `add`, so GCC moves it into a register shortly before.
  std::optional<int64_t> constant_in(uint32_t number) const {
    constexpr int64_t max_distance = 16;
    for (int64_t distance = 1; distance <= max_distance; ++distance) {
      const uint32_t earlier = word_at(file_, address_, -distance);
      if ((earlier & 31) != number) continue;
      if (!move_immediate.matches(earlier)) break;
      return earlier >> 5 & 0xffff;
    }
    return std::nullopt;
  }

  bool is_vector_access() const { return field(26, 1) != 0; }

  void describe_access() {
    if (is(access_pair)) {
      const unsigned size_bits = is_vector_access() ? 2 + field(30, 2) : 2 + field(31, 1);
      describe_transfer({.count = 2,
                         .is_load = field(22, 1) != 0,
                         .is_word = size_bits == 3,
                         .offset = signed_field(15, 7) * (1 << size_bits),
                         .indexing = field(23, 2)});
    } else if (is(access_scaled) || is(access_unscaled)) {
      const bool is_prefetch = field(30, 2) == 3 && field(22, 2) == 2;
      if (is_prefetch) return;
      describe_transfer({.count = 1,
                         .is_load = field(22, 2) != 0,
                         .is_word = field(30, 2) == 3,
                         .offset = is(access_scaled) ? field(10, 12) << field(30, 2) : signed_field(12, 9),
                         .indexing = is(access_scaled) ? 0 : field(10, 2)});
    } else if (is(access_structures_and_advance)) {
      instruction_.overwrites(address_register(5));
    } else if (!is_vector_access() && (field(22, 2) != 0 || is(load_literal) || is(atomic_operation))) {
      instruction_.overwrites(data_register(0));
    }
  }

  struct Transfer {
    static constexpr uint32_t advances_after = 1;
    static constexpr uint32_t advances_before = 3;

    int count;
    bool is_load;
    /// Whether each register is moved whole.
    bool is_word;
    int64_t offset;
    uint32_t indexing;
  };

  void describe_transfer(const Transfer& transfer) {
    const Role base = address_register(5);
    const bool advances_first = transfer.indexing == Transfer::advances_before;
    const bool advances_last = transfer.indexing == Transfer::advances_after;
    const int64_t offset = advances_first || advances_last ? 0 : transfer.offset;

    if (advances_first) instruction_.sets(base, base, transfer.offset);
    // A load may overwrite its own base, so that register comes last.
    const bool is_reversed = data_register(0) == base;
    for (int turn = 0; turn < transfer.count && !is_vector_access(); ++turn) {
      const int index = is_reversed ? transfer.count - 1 - turn : turn;
      const Role subject = data_register(index == 0 ? 0 : 10);
      if (transfer.is_load) {
        instruction_.loads(subject, transfer.is_word ? base : Role::other, offset + 8 * index);
      } else if (transfer.is_word) {
        instruction_.stores(subject, base, offset + 8 * index);
      }
    }
    if (advances_last) instruction_.sets(base, base, transfer.offset);
  }

  const elf::ElfFile& file_;
  LinkAddress address_;
  uint32_t word_;
  Instruction instruction_;
};

}  // namespace

Instruction decode(const elf::ElfFile& file, LinkAddress address) {
  const Bytes code = file.bytes_at(address);
  if (code.size() < instruction_size || raw(address) % instruction_size != 0) return {};
  return Decoder(file, address, ByteCursor(code).u32()).run();
}

}  // namespace scorch::unwind::aarch64
