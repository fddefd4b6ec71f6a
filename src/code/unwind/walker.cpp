#include "code/unwind/walker.h"

#include <bit>
#include <optional>

#include "code/unwind/general_step.h"
#include "code/unwind/generated_code.h"
#include "code/unwind/go_frame_pointers.h"

namespace scorch::unwind {
namespace {

struct WalkedFrame {
  uint64_t pc = 0;
  uint64_t sp = 0;
  /// Zero where it is not known.
  uint64_t fp = 0;
  Arrival arrival = Arrival::interrupted;
  /// Otherwise `sp` is a lower bound, as after a frame record that can be anywhere in its frame.
  bool sp_is_exact = true;

  /// An address inside the instruction that the frame is at.
  RuntimeAddress instruction() const { return RuntimeAddress{arrival == Arrival::interrupted ? pc : pc - 1}; }
};

/// A caller, or why there is none.
using Step = tl::expected<WalkedFrame, StackEnd>;

/// Twice what a record holds.
constexpr size_t most_frames = 16384;
/// A signal stack, a thread's own and a goroutine's take two. More would mean going round in circles.
constexpr int most_stack_switches = 4;

/// One pass over one stack. It ends because the stack pointer rises with every caller and stays within the copy, or
/// else at one of the two limits above.
class Walk {
 public:
  enum class Mode : uint8_t {
    /// Compact rules, which drop all registers but the three in a WalkedFrame.
    quick,
    /// Full rules for every frame.
    all_registers,
    /// A 32-bit program, whose tables are not read.
    narrow_records,
  };

  Walk(const Abi& abi, const Registers& registers, const StackCopy& stack, const OtherStacks& others, CodeMap& code,
       RuleCache& cache, Mode mode)
      : abi_(abi), stack_(stack), others_(others), code_(abi, code, cache), mode_(mode), registers_(registers) {}

  StackEnd run(const WalkedFrame& leaf, std::vector<uint64_t>& frames) {
    first_frame_ = frames.size();
    const StackEnd ending = follow_copy(leaf, frames);
    if (ending != StackEnd::copy_too_short || others_.frame_pointer_callers.empty()) return ending;
    return follow_go_frame_pointers({leaf.sp, leaf.fp, first_frame_}, others_, code_, frames);
  }

  std::optional<uint64_t> as_return_address(uint64_t link) {
    const Step caller = checked({}, WalkedFrame{.pc = link, .arrival = Arrival::guessed});
    return caller ? std::optional(caller->pc) : std::nullopt;
  }

  /// Whether a rule may have asked for a register that this pass had dropped.
  bool used_general_rule() const { return used_general_rule_; }
  uint64_t last_sp() const { return last_sp_; }

 private:
  static Step end(StackEnd ending) { return tl::unexpected(ending); }

  static uint64_t bytes(int16_t words) { return static_cast<uint64_t>(words) * 8; }

  /// Of the last of `frames`, which may have taken the place of others.
  void note_stack_pointer(const std::vector<uint64_t>& frames, uint64_t sp) const {
    if (others_.stack_pointers == nullptr) return;
    others_.stack_pointers->resize(frames.size() - first_frame_);
    others_.stack_pointers->back() = sp;
  }

  StackEnd follow_copy(WalkedFrame frame, std::vector<uint64_t>& frames) {
    frames.push_back(frame.pc);
    note_stack_pointer(frames, frame.sp);
    code_.enter(frame.instruction());
    for (int switches = 0; switches <= most_stack_switches;) {
      if (frames.size() - first_frame_ > most_frames) return StackEnd::depth_limit;
      if (mode_ == Mode::quick && frame.sp_is_exact) take_plain_steps(frame, frames);
      const Rule rule = code_.rule_at(frame.pc, frame.arrival);
      const bool may_be_generated = others_.generated_code != nullptr && code_.rules() == nullptr;
      const Step caller = may_be_generated          ? step_over_generated_code(frame, frames)
                          : rule.is_of_go_runtime() ? step_in_go_runtime(frame, rule, frames)
                                                    : step(frame, rule);
      last_sp_ = frame.sp;
      if (!caller) return caller.error();
      frames.push_back(raw(caller->instruction()) + 1);
      note_stack_pointer(frames, caller->sp);

      // A signal handler may have a stack of its own, and then the kernel's copy holds nothing of the interrupted one.
      const bool is_elsewhere = caller->arrival == Arrival::interrupted && caller->sp <= frame.sp;
      if (!stack_.is_in_pieces() && (is_elsewhere || caller->sp > stack_.end())) {
        return code_.rule_at(caller->pc, caller->arrival).kind == Rule::Kind::root ? StackEnd::root
                                                                                   : StackEnd::copy_too_short;
      }
      if (is_elsewhere || caller->sp < frame.sp) ++switches;
      frame = *caller;
      stack_.move_to(frame.sp);
    }
    return StackEnd::no_unwind_rule;
  }

  /// The hot loop. It takes the steps that `step` would, for as long as they follow a table, stay inside the copy and
  /// lead to code. It works on scalars: passing a WalkedFrame through memory costs more than the rest of a step.
  void take_plain_steps(WalkedFrame& frame, std::vector<uint64_t>& frames) {
    uint64_t pc = frame.pc;
    uint64_t sp = frame.sp;
    uint64_t fp = frame.fp;
    Arrival arrival = frame.arrival;
    for (;;) {
      stack_.prefetch_from(sp);
      const Rule rule = code_.rule_at(pc, arrival);
      if (!rule.has_offsets() || !rule.is_certain() || rule.return_slot >= 0) break;

      const uint64_t cfa = (rule.kind == Rule::Kind::from_sp ? sp : fp) + bytes(rule.cfa_words);
      const uint64_t return_slot = cfa + bytes(rule.return_slot);
      const uint64_t fp_slot = cfa + bytes(rule.fp_slot);
      if (cfa > stack_.end() || cfa <= sp || !stack_.holds(return_slot)) break;
      if (rule.fp_slot == Rule::overwritten || (rule.fp_slot != Rule::still_in_register && !stack_.holds(fp_slot)))
        break;

      const uint64_t return_address = stack_.word_at(return_slot);
      if (!code_.enter(RuntimeAddress{return_address - 1})) break;
      pc = return_address;
      sp = cfa;
      if (rule.fp_slot != Rule::still_in_register) fp = stack_.word_at(fp_slot);
      arrival = Arrival::returned;
      frames.push_back(return_address);
      note_stack_pointer(frames, sp);
      registers_.forget_all();
    }
    frame = {pc, sp, fp, arrival};
  }

  /// `code_` is at `frame` before, and at the caller after.
  Step step(const WalkedFrame& frame, Rule rule) {
    if (rule.kind == Rule::Kind::root) return end(StackEnd::root);
    if (rule.kind == Rule::Kind::dead_end) return end(StackEnd::no_unwind_rule);
    const bool has_rules = rule.has_offsets() || rule.kind == Rule::Kind::general;
    if (!has_rules || mode_ == Mode::narrow_records) return checked(frame, step_by_record(frame));

    if (!rule.is_certain()) {
      const Step caller = checked(frame, step_by_inferred_rule(frame, rule));
      if (caller || caller.error() != StackEnd::no_unwind_rule) return caller;
      return checked(frame, step_by_record(frame));
    }
    const bool is_general = rule.kind == Rule::Kind::general || (mode_ == Mode::all_registers && frame.sp_is_exact);
    return checked(frame, is_general ? step_by_full_rules(frame) : step_by_rule(frame, rule));
  }

  Step step_over_generated_code(const WalkedFrame& frame, std::vector<uint64_t>& frames) {
    const GeneratedFrame first = {.at = {frame.pc, frame.sp, frame.fp},
                                  .interrupted = frame.arrival == Arrival::interrupted ? &registers_ : nullptr,
                                  .is_innermost = frames.size() == first_frame_ + 1};
    const std::optional<GeneratedCode::Caller> caller = others_.generated_code->walk(first, stack_, frames);
    if (!caller) return step(frame, Rule{});
    if (!*caller) return end(caller->error());
    registers_.forget_all();
    return checked(frame, WalkedFrame{(*caller)->pc, (*caller)->sp, (*caller)->fp, Arrival::guessed});
  }

  Step step_in_go_runtime(const WalkedFrame& frame, Rule rule, std::vector<uint64_t>& frames) {
    using Source = Rule::Source;
    if (rule.source == Source::go_moved_pointer) {
      const WalkedFrame at_record = {frame.pc, frame.fp, frame.fp, frame.arrival};
      const Step caller = checked(at_record, step_by_record(at_record));
      return caller ? caller : end(StackEnd::copy_too_short);
    }
    if (rule.source == Source::go_system_stack) {
      if (has_left_goroutine_) return end(StackEnd::root);
      if (!others_.goroutine.empty()) return resume_goroutine();
      if (!stack_.is_in_pieces()) return end(StackEnd::copy_too_short);
      // BPF leaves the registers out while the thread is still, or again, on the goroutine's stack.
      return checked(frame, step_by_inferred_rule(frame, rule));
    }
    if (rule.source == Source::go_scheduler) has_left_goroutine_ = true;
    if (rule.source == Source::go_stand_in && frames.size() > first_frame_ + 1) frames.pop_back();
    return checked(frame, step_by_rule(frame, rule));
  }

  Step resume_goroutine() {
    // The stack pointer and the program counter come first. Go 1.25 removed a word before the link register, which
    // earlier releases leave zero.
    const Words saved = others_.goroutine;
    if (saved.size() < 6 || !code_.enter(RuntimeAddress{saved[1]})) return end(StackEnd::no_unwind_rule);
    registers_.forget_all();
    if (abi_.link_register != Abi::no_register) registers_.set(abi_.link_register, saved[4] != 0 ? saved[4] : saved[5]);
    return WalkedFrame{.pc = saved[1], .sp = saved[0]};
  }

  Step step_by_inferred_rule(const WalkedFrame& frame, Rule rule) {
    Step caller = step_by_rule(frame, rule);
    if (!caller) return caller;
    if (rule.source == Rule::Source::presumed && caller->sp % Abi::stack_alignment != 0) {
      return end(StackEnd::no_unwind_rule);
    }
    // V8's bytecode handlers restore the frame pointer through itself, which does not show where in the frame that is.
    if (rule.fp_slot == Rule::overwritten && abi_.frame_record_is_at_top && frame.fp + 16 == caller->sp) {
      caller->fp = stack_.read(frame.fp).value_or(0);
    }
    // Start-up code that clears both registers may jump to its first function, which then saves them as they are.
    if (caller->pc == 0 && caller->fp == 0 && abi_.frame_pointer_is_reserved) return end(StackEnd::root);
    caller->arrival = Arrival::guessed;
    return caller;
  }

  Step step_by_rule(const WalkedFrame& frame, Rule rule) {
    uint64_t cfa = (rule.kind == Rule::Kind::from_sp ? frame.sp : frame.fp) + bytes(rule.cfa_words);
    if (!frame.sp_is_exact && rule.kind == Rule::Kind::from_sp) {
      // The frame pointer is at this frame's own record, if it has one, and the rule says where in the frame that is.
      if (rule.return_slot != rule.fp_slot + 1) return end(StackEnd::no_unwind_rule);
      cfa = frame.fp - bytes(rule.fp_slot);
    }
    WalkedFrame caller = {.sp = cfa, .fp = frame.fp, .arrival = Arrival::returned};

    if (rule.return_slot == Rule::still_in_register) {
      const Recovered link = registers_.get(abi_.link_register);
      if (!link) return end(StackEnd::no_unwind_rule);
      caller.pc = *link;
    } else {
      const Recovered return_address = stack_.read(cfa + bytes(rule.return_slot));
      if (!return_address) return end(return_address.error());
      caller.pc = *return_address;
    }

    // Compilers do not withdraw a rule when an epilogue pops its register. The slot is then below the copy.
    const uint64_t fp_address = cfa + bytes(rule.fp_slot);
    if (rule.fp_slot == Rule::overwritten) {
      caller.fp = 0;
    } else if (rule.fp_slot != Rule::still_in_register) {
      caller.fp = stack_.read(fp_address).value_or(fp_address < stack_.start() ? frame.fp : 0);
    }
    registers_.forget_all();
    return caller;
  }

  Step step_by_full_rules(const WalkedFrame& frame) {
    used_general_rule_ = true;
    const std::optional<cfi::FrameRules> rules =
        code_.rules()->full_rules_at(abi_, code_.offset_of(frame.pc), frame.arrival);
    if (!rules) return end(StackEnd::no_unwind_rule);

    registers_.set(abi_.program_counter, frame.pc);
    registers_.set(abi_.frame_pointer, frame.fp);
    if (frame.sp_is_exact) registers_.set(abi_.stack_pointer, frame.sp);
    const tl::expected<Registers, StackEnd> caller = caller_registers(abi_, *rules, registers_, stack_);
    if (!caller) return end(caller.error());

    registers_ = *caller;
    return WalkedFrame{.pc = *caller->get(abi_.program_counter),
                       .sp = *caller->get(abi_.stack_pointer),
                       .fp = caller->get(abi_.frame_pointer).value_or(0),
                       .arrival = rules->is_signal_frame ? Arrival::interrupted : Arrival::returned};
  }

  /// A frame record is the caller's frame pointer followed by the return address.
  Step step_by_record(const WalkedFrame& frame) {
    const size_t word_size = mode_ == Mode::narrow_records ? 4 : 8;
    // Zero ends a chain of records. Anywhere else it may only mean that no function so far has made one.
    const bool is_from_record = !frame.sp_is_exact;
    if (frame.fp == 0 && is_from_record && abi_.frame_pointer_is_reserved) return end(StackEnd::root);
    if (frame.fp < frame.sp || frame.fp % word_size != 0) return end(StackEnd::no_unwind_rule);

    const Recovered fp = stack_.read(frame.fp, word_size);
    const Recovered pc = stack_.read(frame.fp + word_size, word_size);
    if (!fp || !pc) return end(stack_.ending_at(frame.fp));
    if (*fp == 0 && *pc == 0 && abi_.frame_pointer_is_reserved) return end(StackEnd::root);
    registers_.forget_all();
    return WalkedFrame{*pc, frame.fp + 2 * word_size, *fp, Arrival::guessed, abi_.frame_record_is_at_top};
  }

  /// Lets through only a caller that can be real.
  Step checked(const WalkedFrame& frame, Step caller) {
    if (!caller) return caller;
    // A frame that has not called anything yet may take no room.
    const uint64_t least_size = frame.arrival == Arrival::interrupted ? 0 : 1;
    if (caller->arrival != Arrival::interrupted && caller->sp < frame.sp + least_size)
      return end(StackEnd::no_unwind_rule);
    if (!code_.enter(caller->instruction())) {
      if (caller->pc == 0) return end(caller->arrival == Arrival::returned ? StackEnd::root : StackEnd::no_unwind_rule);
      const std::optional<uint64_t> pc = without_signature(*caller);
      if (!pc) return end(StackEnd::no_unwind_rule);
      caller->pc = *pc;
    }
    if (caller->arrival == Arrival::guessed &&
        code_.rule_at(caller->pc, caller->arrival).kind == Rule::Kind::wrong_guess) {
      return end(StackEnd::no_unwind_rule);
    }
    return caller;
  }

  std::optional<uint64_t> without_signature(WalkedFrame frame) {
    for (const uint8_t bits : abi_.signed_address_bits) {
      frame.pc &= (uint64_t{1} << bits) - 1;
      if (code_.enter(frame.instruction())) return frame.pc;
      // An address as wide as the stack's shows that the kernel uses that many bits.
      if (stack_.start() >> (bits - 1) != 0) break;
    }
    return std::nullopt;
  }

  const Abi& abi_;
  StackCopy stack_;
  const OtherStacks& others_;
  CodeCursor code_;
  const Mode mode_;
  /// The current frame's registers, other than the three in a `WalkedFrame`.
  Registers registers_;
  /// Where this walk's frames start among those that it appends to.
  size_t first_frame_ = 0;
  uint64_t last_sp_ = 0;
  bool used_general_rule_ = false;
  bool has_left_goroutine_ = false;
};

}  // namespace

Registers by_dwarf_number(const Abi& abi, const records::SampledRegisters& sampled) {
  Registers registers;
  size_t index = 0;
  for (uint64_t mask = sampled.mask; mask != 0 && index < sampled.values.size(); mask &= mask - 1, ++index) {
    const auto bit = static_cast<size_t>(std::countr_zero(mask));
    if (bit < abi.sampled_registers.size() && abi.sampled_registers[bit] != Abi::no_register) {
      registers.set(abi.sampled_registers[bit], sampled.values[index]);
    }
  }
  return registers;
}

std::optional<uint64_t> as_return_address(const Abi& abi, uint64_t link, CodeMap& code, RuleCache& cache) {
  return Walk(abi, {}, StackCopy(0, {}), {}, code, cache, Walk::Mode::quick).as_return_address(link);
}

StackEnd walk_stack(const Abi& abi, const records::SampledRegisters& sampled, Bytes stack, CodeMap& code,
                    RuleCache& cache, std::vector<uint64_t>& frames, const OtherStacks& others) {
  if (sampled.abi == PERF_SAMPLE_REGS_ABI_NONE) return StackEnd::root;
  const bool is_narrow = sampled.abi == PERF_SAMPLE_REGS_ABI_32;
  return walk_registers(abi, by_dwarf_number(abi, sampled), stack, code, cache, frames, others, is_narrow).end;
}

WalkOutcome walk_registers(const Abi& abi, const Registers& registers, Bytes stack, CodeMap& code, RuleCache& cache,
                           std::vector<uint64_t>& frames, const OtherStacks& others, bool is_narrow) {
  const Recovered pc = registers.get(abi.program_counter);
  const Recovered sp = registers.get(abi.stack_pointer);
  if (!pc) return {StackEnd::no_unwind_rule};
  // The kernel's workers in a user process, such as those of io_uring, have registers but never ran user code.
  if (*pc == 0 && sp == uint64_t{0}) return {StackEnd::root};

  if (!sp || *sp + stack.size() + 1 <= *sp || (is_narrow && !abi.follows_32_bit_records)) {
    frames.push_back(*pc);
    return {StackEnd::no_unwind_rule};
  }

  const WalkedFrame first = {.pc = *pc, .sp = *sp, .fp = registers.get(abi.frame_pointer).value_or(0)};
  const StackCopy copy(*sp, stack, others.pieces);
  const size_t earlier_frames = frames.size();
  Walk walk(abi, registers, copy, others, code, cache, is_narrow ? Walk::Mode::narrow_records : Walk::Mode::quick);
  const StackEnd ending = walk.run(first, frames);
  // Inside `execve` and `exit` the stack is gone, and the registers may point at code that is gone too.
  if (ending == StackEnd::no_unwind_rule && stack.empty() && !copy.is_in_pieces()) return {StackEnd::copy_too_short};
  if (ending != StackEnd::no_unwind_rule || !walk.used_general_rule()) return {ending, walk.last_sp()};

  frames.resize(earlier_frames);
  Walk full_walk(abi, registers, copy, others, code, cache, Walk::Mode::all_registers);
  const StackEnd full_ending = full_walk.run(first, frames);
  return {full_ending, full_walk.last_sp()};
}

}  // namespace scorch::unwind
