#include <array>
#include <string_view>

#include "code/unwind/x86_64.h"
#include "code/unwind/x86_64_encoding.h"

namespace scorch::unwind::x86_64 {
namespace {

constexpr uint8_t encoded_rsp = 4;
constexpr uint8_t encoded_rbp = 5;

// Which of its named general registers each opcode writes, sixteen opcodes to a row:
//   R  `reg`      M  `rm`      X  both      .  neither      Lower case writes one byte of it.
constexpr std::array<std::string_view, 16> plain_results = {
    "mMrR....mMrR....", "mMrR....mMrR....", "mMrR....mMrR....", "mMrR............",  // 00
    "................", "................", "...R.....R.R....", "................",  // 40
    "mM.M..xXmMrRMR..", "MMMMMMMM........", "................", "mmmmmmmmMMMMMMMM",  // 80
    "mM....mM........", "mMmM............", "................", "......mM......mM",  // c0
};
constexpr std::array<std::string_view, 16> results_after_0f = {
    "..RR............", "................", "............RR..", "................",  // 00
    "RRRRRRRRRRRRRRRR", "R...............", "................", "..............M.",  // 40
    "................", "mmmmmmmmmmmmmmmm", "....MM.....MMM.R", "mM.M..RRR.MMRRRR",  // 80
    "xX...R.MMMMMMMMM", ".......R........", "................", "................",  // c0
};

/// Whether this is a member of a group of opcodes that, unlike the others, only reads its operand.
bool only_reads(const Fields& fields) {
  const uint8_t variant = fields.variant();
  if (fields.map == Fields::after_0f) {
    return (fields.opcode == 0xba && variant == 4) || (fields.opcode == 0x7e && fields.repeat_prefix == 0xf3);
  }
  if (fields.opcode >= 0x80 && fields.opcode <= 0x83) return variant == 7;                // cmp
  if (fields.opcode == 0xf6 || fields.opcode == 0xf7) return variant < 2 || variant > 3;  // all but not and neg
  return fields.opcode == 0xff && variant > 1;                                            // all but inc and dec
}

/// As in the tables above.
char result_of(const Fields& fields) {
  const uint8_t opcode = fields.opcode;
  const size_t row = opcode >> 4;
  switch (fields.map) {
    case Fields::plain:
      return only_reads(fields) ? '.' : plain_results[row][opcode & 15];
    case Fields::after_0f:
      // With VEX these two rows work on mask registers, and one instruction moves a mask to a general register.
      if (fields.is_vector_encoded && (row == 4 || row == 9)) return opcode == 0x93 ? 'R' : '.';
      return only_reads(fields) ? '.' : results_after_0f[row][opcode & 15];
    case Fields::after_0f38:
      // The last row has crc32, movbe and the bit manipulations. Without a prefix, f1 stores.
      return row == 15 && opcode != 0xf3 && (opcode != 0xf1 || fields.repeat_prefix != 0) ? 'R' : '.';
    case Fields::after_0f3a:
      if (opcode >= 0x14 && opcode <= 0x17) return 'M';  // pextrb and its like
      return opcode == 0xf0 ? 'R' : '.';                 // rorx
    default:
      return '.';
  }
}

Role role_of(uint8_t number) {
  return number == encoded_rsp ? Role::stack_pointer : number == encoded_rbp ? Role::frame_pointer : Role::other;
}

class Describer {
 public:
  explicit Describer(const Fields& fields) : fields_(fields) {
    instruction_.flow = Flow::next;
    instruction_.length = fields.length;
  }

  Instruction run() {
    const bool is_plain = fields_.map == Fields::plain;
    if (is_plain) describe_plain_flow();
    if (fields_.map == Fields::after_0f && !fields_.is_vector_encoded) describe_flow_after_0f();
    const bool is_followed = is_plain && (describe_push_or_pop() || (fields_.is_wide && describe_move()));
    if (!is_followed) describe_overwritten();
    return instruction_;
  }

 private:
  void leads_to_immediate(Flow flow) { instruction_.leads_to(flow, fields_.length + fields_.immediate); }
  Role register_operand() const { return fields_.is_memory ? Role::other : role_of(fields_.rm); }
  Role memory_base() const { return fields_.is_memory && !fields_.has_index ? role_of(fields_.rm) : Role::other; }

  void describe_plain_flow() {
    const uint8_t opcode = fields_.opcode;
    if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3)) leads_to_immediate(Flow::branch);
    if (opcode == 0xe8) leads_to_immediate(Flow::call);
    if (opcode == 0xe9 || opcode == 0xeb) leads_to_immediate(Flow::jump);
    if (opcode == 0xc2 || opcode == 0xc3) instruction_.flow = Flow::return_to_caller;
    // int3, hlt, and the returns to another segment.
    if (opcode == 0xcc || opcode == 0xf4 || opcode == 0xca || opcode == 0xcb || opcode == 0xcf) {
      instruction_.flow = Flow::trap;
    }
    if (opcode == 0x90 && fields_.rm == 0 && fields_.repeat_prefix == 0) instruction_.flow = Flow::padding;
    if (opcode == 0xff && fields_.variant() == 2) instruction_.flow = Flow::call;
    if (opcode == 0xff && fields_.variant() == 4) {
      instruction_.flow = fields_.rm == Fields::program_counter ? Flow::tail_call : Flow::indirect_jump;
    }
  }

  void describe_flow_after_0f() {
    if (fields_.opcode >> 4 == 8) leads_to_immediate(Flow::branch);
    if (fields_.opcode == 0x1f) instruction_.flow = Flow::padding;
    if (fields_.opcode == 0x0b || fields_.opcode == 0xb9 || fields_.opcode == 0xff) instruction_.flow = Flow::trap;
  }

  void push(Role subject) {
    instruction_.moves_stack_pointer(fields_.is_narrow ? -2 : -8);
    instruction_.stores(subject, Role::stack_pointer, 0);
  }

  void pop(Role subject) {
    instruction_.loads(subject, Role::stack_pointer, 0);
    instruction_.moves_stack_pointer(fields_.is_narrow ? 2 : 8);
  }

  bool describe_push_or_pop() {
    const uint8_t opcode = fields_.opcode;
    if ((opcode >= 0x50 && opcode <= 0x57) || (opcode == 0xff && fields_.variant() == 6)) {
      push(register_operand());
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c) {
      push(Role::other);
    } else if ((opcode >= 0x58 && opcode <= 0x5f) || opcode == 0x8f) {
      pop(register_operand());
    } else if (opcode == 0x9d) {
      pop(Role::other);
    } else if (opcode == 0xc9) {  // leave
      instruction_.sets(Role::stack_pointer, Role::frame_pointer, 0);
      pop(Role::frame_pointer);
    } else if (opcode == 0xc8) {  // enter
      instruction_.overwrites(Role::stack_pointer);
      instruction_.overwrites(Role::frame_pointer);
    } else {
      return false;
    }
    return true;
  }

  /// The 64-bit instructions whose result is a register plus a constant, or the word at such an address.
  bool describe_move() {
    constexpr uint8_t add = 0;
    constexpr uint8_t sub = 5;
    const Role reg = role_of(fields_.reg);
    const Role rm = register_operand();
    const uint8_t opcode = fields_.opcode;
    if (opcode == 0x89 && fields_.is_memory) {
      instruction_.stores(reg, memory_base(), fields_.displacement);
    } else if (opcode == 0x89) {
      instruction_.sets(rm, reg, 0);
    } else if (opcode == 0x8b && fields_.is_memory) {
      instruction_.loads(reg, memory_base(), fields_.displacement);
    } else if (opcode == 0x8b) {
      instruction_.sets(reg, rm, 0);
    } else if (opcode == 0x8d) {
      instruction_.sets(reg, memory_base(), fields_.displacement);
    } else if ((opcode == 0x81 || opcode == 0x83) && (fields_.variant() == add || fields_.variant() == sub)) {
      instruction_.sets(rm, rm, fields_.variant() == add ? fields_.immediate : -fields_.immediate);
    } else if (opcode == 0x39 && rm == Role::stack_pointer) {
      // This comparison ends a loop that lowers the stack pointer a page at a time, an unknown number of times.
      instruction_.overwrites(rm);
    } else {
      return false;
    }
    return true;
  }

  void describe_overwritten() {
    // blsr and its like, and mulx.
    if (fields_.is_vector_encoded && fields_.map == Fields::after_0f38 &&
        (fields_.opcode == 0xf3 || fields_.opcode == 0xf6)) {
      instruction_.overwrites(role_of(fields_.vex_register));
    }
    const char result = result_of(fields_);
    // Without REX, the numbers of rsp and rbp stand for the bytes ah and ch.
    if (result >= 'a' && !fields_.has_rex) return;
    const auto writes = [result](std::string_view letters) { return letters.find(result) != std::string_view::npos; };
    if (writes("RrXx")) instruction_.overwrites(role_of(fields_.reg));
    if (writes("MmXx")) instruction_.overwrites(register_operand());
  }

  const Fields& fields_;
  Instruction instruction_;
};

}  // namespace

Instruction decode_bytes(Bytes code) {
  const std::optional<Fields> fields = split_instruction(code);
  return fields ? Describer(*fields).run() : Instruction{};
}

Instruction decode(const elf::ElfFile& file, LinkAddress address) {
  Instruction instruction = decode_bytes(file.bytes_at(address));

  // A jump through the GOT is a tail call, except in the PLT's header, which passes two words on the stack for the
  // resolver to remove. The second is pushed right before: push GOT+8(%rip).
  if (instruction.flow == Flow::tail_call && starts_with(file.bytes_at(LinkAddress{raw(address) - 6}), {0xff, 0x35})) {
    instruction.moves_stack_pointer(16);
  }
  return instruction;
}

}  // namespace scorch::unwind::x86_64
