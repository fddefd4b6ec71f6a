#include "code/unwind/blocked_walk.h"

#include <algorithm>

#include "code/unwind/function_code.h"
#include "perf/records/runtime_code.h"

namespace scorch::unwind {
namespace {

/// Whether the call before a return address can have led to a given function.
enum class CallEvidence : uint8_t {
  refuted,
  /// Only if a function of another library ends in a jump to it.
  unlikely,
  /// The call goes through a pointer.
  possible,
  /// The call names the function, or one that jumps to it.
  proven,
};

/// A walk, and the registers that it started with.
struct Attempt {
  Registers registers;
  std::vector<uint64_t> chain;
  /// The chain without the frames that a runtime defines, which have no code to check.
  std::vector<uint64_t> frames;
  WalkOutcome outcome;
};

/// An address in the code of a file.
struct CodePlace {
  const FileRules* rules = nullptr;
  uint64_t link_address = 0;
  /// What turns a link address of this file into a run-time address.
  uint64_t load_bias = 0;
};

class BlockedWalk {
 public:
  BlockedWalk(const Abi& abi, uint64_t sp, Bytes stack, CodeMap& code, RuleCache& cache, GeneratedCode* generated_code)
      : abi_(abi),
        bytes_(stack),
        stack_(sp, stack),
        code_(code),
        cache_(cache),
        others_{.generated_code = generated_code} {}

  Attempt run(uint64_t pc) {
    Registers registers;
    registers.set(abi_.stack_pointer, stack_.start());
    registers.set(abi_.program_counter, pc);
    Attempt plain = walk(registers);
    if (plain.outcome.end != StackEnd::no_unwind_rule) return plain;
    const Rule rule = last_rule(plain);
    if (plain.frames.size() == 1 && rule.has_offsets() && rule.return_slot == Rule::still_in_register) {
      return search_link_register(plain).value_or(plain);
    }
    return with_frame_pointer(std::move(plain));
  }

 private:
  /// Limits on the work for one stack. To reach one of the first two leaves the stack cut.
  static constexpr size_t most_attempts = 64;
  static constexpr uint64_t largest_caller_of_leaf = 1024;
  static constexpr size_t most_checked_calls = 64;

  Attempt walk(const Registers& registers) {
    ++attempts_;
    Attempt attempt{.registers = registers};
    attempt.outcome = walk_registers(abi_, registers, bytes_, code_, cache_, attempt.chain, others_);
    attempt.frames = attempt.chain;
    std::erase_if(attempt.frames,
                  [](uint64_t word) { return records::runtime_number(RuntimeAddress{word}).has_value(); });
    return attempt;
  }

  /// No frame of `stuck` has restored the register, so it had the same value when the thread blocked.
  Attempt walk_again(const Attempt& stuck, uint8_t number, uint64_t value) {
    Registers registers = stuck.registers;
    registers.set(number, value);
    return walk(registers);
  }

  /// An address inside the instruction that a frame is at.
  static uint64_t instruction_of(const Attempt& attempt, size_t frame) {
    return attempt.frames[frame] - (frame == 0 ? 0 : 1);
  }

  Rule last_rule(const Attempt& attempt) {
    const size_t last = attempt.frames.size() - 1;
    CodeCursor cursor(abi_, code_, cache_);
    if (!cursor.enter(RuntimeAddress{instruction_of(attempt, last)})) return {};
    return cursor.rule_at(attempt.frames[last], last == 0 ? Arrival::interrupted : Arrival::returned);
  }

  std::optional<CodePlace> place_of(uint64_t address) {
    const CodeRegion region = code_.region_at(RuntimeAddress{address});
    if (region.rules == nullptr || region.rules->file().architecture() != abi_.architecture) return std::nullopt;
    const auto link_address = region.rules->file().link_address(FileOffset{address - region.mapping.bias});
    if (!link_address) return std::nullopt;
    return CodePlace{region.rules, raw(*link_address), address - raw(*link_address)};
  }

  std::optional<FunctionCode> function_of(const Attempt& attempt, size_t frame) {
    const std::optional<CodePlace> place = place_of(instruction_of(attempt, frame));
    return place ? FunctionCode::around(*place->rules, place->link_address) : std::nullopt;
  }

  /// Where the call before `return_address` goes first. Nothing if its code is unknown, or is no call.
  std::optional<CallTargets> targets_before(uint64_t return_address, const FileRules& library) {
    const std::optional<CodePlace> place = place_of(return_address - 1);
    if (!place) return std::nullopt;
    const uint64_t site = place->link_address + 1;
    const std::optional<Instruction> call = abi_.call_before({place->rules->file(), LinkAddress{site}, false});
    if (!call) return std::nullopt;
    return first_targets_of(*place->rules, {site - call->length, *call}, library);
  }

  CallEvidence evidence_for(uint64_t return_address, const FunctionCode& callee) {
    std::optional<CallTargets> targets = targets_before(return_address, *callee.rules);
    if (!targets) {
      // No call can be seen in JIT code, and none comes before the return from a signal handler.
      return as_return_address(abi_, return_address, code_, cache_) ? CallEvidence::possible : CallEvidence::refuted;
    }
    if (!targets->includes(callee)) add_tail_calls(abi_, *callee.rules, *targets);
    if (targets->includes(callee)) return CallEvidence::proven;
    if (targets->may_be_any) return CallEvidence::possible;
    return targets->leaves_for_library ? CallEvidence::unlikely : CallEvidence::refuted;
  }

  /// Whether each frame from `first` on can have been called by the next.
  bool calls_agree(const Attempt& attempt, size_t first) {
    const size_t end = std::min(attempt.frames.size(), first + most_checked_calls);
    for (size_t frame = first; frame + 1 < end; ++frame) {
      const std::optional<FunctionCode> function = function_of(attempt, frame);
      if (!function) continue;
      if (evidence_for(attempt.frames[frame + 1], *function) == CallEvidence::refuted) return false;
      // Beyond a signal's trampoline comes a frame that was interrupted, and made no call.
      if (!targets_before(attempt.frames[frame + 1], *function->rules)) break;
    }
    return true;
  }

  /// Whether the walk went on until the stack or its copy ended.
  static bool is_complete(const Attempt& attempt) { return attempt.outcome.end != StackEnd::no_unwind_rule; }

  /// Whether the walk ended although its last frame has a table, which then led to something that is no caller. That
  /// includes a return address of zero, which passes for a root in a sample but is common in memory that was reused.
  bool contradicts_tables(const Attempt& attempt) {
    const Rule rule = last_rule(attempt);
    const StackEnd end = attempt.outcome.end;
    const bool has_table = (rule.has_offsets() && rule.is_certain()) || rule.kind == Rule::Kind::general;
    return has_table && (end == StackEnd::root || end == StackEnd::no_unwind_rule);
  }

  Attempt with_frame_pointer(Attempt stuck) {
    const size_t last = stuck.frames.size() - 1;
    const Rule::Kind kind = last_rule(stuck).kind;
    if (is_complete(stuck) || (kind != Rule::Kind::from_fp && kind != Rule::Kind::general)) return stuck;
    const std::optional<CodePlace> place = place_of(instruction_of(stuck, last));
    const std::optional<FunctionCode> function = function_of(stuck, last);
    if (!place || !function || !starts_without_frame(*function)) return stuck;

    if (const auto height = frame_pointer_height(abi_, *function, stuck.frames[last] - place->load_bias)) {
      Attempt attempt = walk_again(stuck, abi_.frame_pointer, stuck.outcome.last_sp + static_cast<uint64_t>(*height));
      if (attempt.frames.size() == last + 1) return attempt;
      if (evidence_for(attempt.frames[last + 1], *function) != CallEvidence::refuted) return attempt;
    }
    return search_frame_record(stuck, *function).value_or(stuck);
  }

  /// The cold part of a function has a table entry of its own, but neither a prologue nor calls that lead to it.
  bool starts_without_frame(const FunctionCode& function) const {
    const std::optional<FileOffset> entry = function.rules->file().file_offset(LinkAddress{function.start});
    const Rule rule = entry ? function.rules->rule_at(abi_, *entry, Arrival::interrupted) : Rule{};
    return rule.kind == Rule::Kind::from_sp && rule.fp_slot == Rule::still_in_register;
  }

  /// For a frame whose size is not in the code. Its record is one of those above the stack pointer.
  std::optional<Attempt> search_frame_record(const Attempt& stuck, const FunctionCode& function) {
    const size_t caller = stuck.frames.size();
    std::optional<Attempt> found;
    bool is_proven = false;
    size_t candidates = 0;
    for (uint64_t record = stuck.outcome.last_sp; stack_.holds(record, 16); record += 8) {
      const auto return_address = as_return_address(abi_, stack_.word_at(record + 8), code_, cache_);
      const CallEvidence evidence = return_address ? evidence_for(*return_address, function) : CallEvidence::refuted;
      if (evidence == CallEvidence::refuted) continue;
      ++candidates;
      // The outer frames of nearly every stack were called through pointers, so they do not rival a proven record.
      if (evidence == CallEvidence::unlikely || (is_proven && evidence != CallEvidence::proven)) continue;
      if (attempts_ >= most_attempts) return std::nullopt;

      Attempt attempt = walk_again(stuck, abi_.frame_pointer, record);
      if (attempt.frames.size() <= caller || contradicts_tables(attempt) || !calls_agree(attempt, caller)) continue;
      if (found && evidence == CallEvidence::proven && found->frames != attempt.frames) return std::nullopt;
      if (found) continue;
      found = std::move(attempt);
      is_proven = evidence == CallEvidence::proven;
    }
    // Without a proof, the true record must be in the copy for the lack of a rival to mean anything.
    const bool is_only_one = candidates == 1 && found && found->outcome.end == StackEnd::root;
    return found && is_complete(*found) && (is_proven || is_only_one) ? found : std::nullopt;
  }

  /// A leaf's caller has saved its own return address near the stack pointer. The call before that address names the
  /// caller, whose code then has the call of the leaf.
  std::optional<Attempt> search_link_register(const Attempt& stuck) {
    const std::optional<CodePlace> leaf_place = place_of(stuck.frames[0]);
    const std::optional<FunctionCode> leaf = function_of(stuck, 0);
    if (!leaf_place || !leaf) return std::nullopt;

    std::optional<Attempt> found;
    for (uint64_t offset = 0; offset < largest_caller_of_leaf && stack_.holds(stack_.start() + offset); offset += 8) {
      const auto saved = as_return_address(abi_, stack_.word_at(stack_.start() + offset), code_, cache_);
      std::optional<CallTargets> callers = saved ? targets_before(*saved, *leaf->rules) : std::nullopt;
      const std::optional<CodePlace> saved_place = saved ? place_of(*saved - 1) : std::nullopt;
      if (!callers || !saved_place) continue;
      add_tail_calls(abi_, *leaf->rules, *callers);

      for (const FunctionCode& caller : callers->functions) {
        const std::optional<uint64_t> link = return_from_call(caller, *leaf);
        if (!link) continue;
        if (attempts_ >= most_attempts) return std::nullopt;
        const uint64_t bias = caller.rules == leaf->rules ? leaf_place->load_bias : saved_place->load_bias;
        Attempt attempt = with_frame_pointer(walk_again(stuck, abi_.link_register, *link + bias));
        if (attempt.frames.size() < 3 || attempt.frames[2] != *saved) continue;
        if (!is_complete(attempt) || contradicts_tables(attempt) || !calls_agree(attempt, 2)) continue;
        if (found && found->frames != attempt.frames) return std::nullopt;
        found = std::move(attempt);
      }
    }
    return found;
  }

  /// The link address after the first call of `callee`. Nothing tells which of several such calls a thread is in.
  std::optional<uint64_t> return_from_call(const FunctionCode& caller, const FunctionCode& callee) const {
    const auto code = instructions_of(abi_, caller);
    if (!code) return std::nullopt;
    for (const PlacedInstruction& placed : *code) {
      if (placed.instruction.flow != Flow::call) continue;
      if (first_targets_of(*caller.rules, placed, *callee.rules).includes(callee)) return placed.next();
    }
    return std::nullopt;
  }

  const Abi& abi_;
  Bytes bytes_;
  StackCopy stack_;
  CodeMap& code_;
  RuleCache& cache_;
  const OtherStacks others_;
  size_t attempts_ = 0;
};

}  // namespace

StackEnd walk_blocked_stack(const Abi& abi, uint64_t sp, uint64_t pc, Bytes stack, CodeMap& code, RuleCache& cache,
                            std::vector<uint64_t>& frames, GeneratedCode* generated_code) {
  const Attempt best = BlockedWalk(abi, sp, stack, code, cache, generated_code).run(pc);
  frames.insert(frames.end(), best.chain.begin(), best.chain.end());
  return best.outcome.end;
}

}  // namespace scorch::unwind
