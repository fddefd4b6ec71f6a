#include "sources/runtimes/hotspot/frame_rules.h"

#include <algorithm>
#include <vector>

#include "base/hash_map.h"
#include "code/unwind/stack_effect.h"
#include "code/unwind/x86_64.h"

namespace scorch::runtimes::hotspot {
namespace {

using unwind::Flow;
using unwind::Instruction;
using unwind::Rule;
using unwind::StackEffect;

Instruction instruction_at(Bytes code, size_t position) {
  return position < code.size() ? unwind::x86_64::decode_bytes(code.subspan(position)) : Instruction{};
}

bool moves_stack_pointer(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operations(), [](const unwind::Operation& operation) {
    return operation.subject == unwind::Role::stack_pointer && operation.kind != unwind::Operation::Kind::store;
  });
}

/// The rule at the start of a run that ends without a frame.
std::optional<Rule> rule_before(const StackEffect& run) {
  return StackEffect().rule(unwind::x86_64_abi, run);
}

bool only_reloads_frame_pointer(const Instruction& instruction) {
  const auto operations = instruction.operations();
  return operations.size() == 1 && operations[0].kind == unwind::Operation::Kind::load &&
         operations[0].subject == unwind::Role::frame_pointer;
}

std::optional<Rule> rule_by_return(Bytes code, size_t position, bool follows_reloads) {
  // The unrolled rounds of a hash function are a few thousand instructions.
  constexpr size_t most_instructions = 8192;
  std::vector<std::pair<size_t, StackEffect>> ways = {{position, {}}};
  HashSet<size_t> seen;
  while (!ways.empty()) {
    auto [at, run] = ways.back();
    ways.pop_back();
    while (seen.size() < most_instructions && seen.insert(at).second) {
      const Instruction instruction = instruction_at(code, at);
      if (instruction.flow == Flow::return_to_caller && run.can_leave(unwind::x86_64_abi)) {
        if (const std::optional<Rule> rule = rule_before(run)) return rule;
      }
      if (follows_reloads || !only_reloads_frame_pointer(instruction)) run.apply(instruction);
      const bool jumps = instruction.flow == Flow::jump || instruction.flow == Flow::branch;
      if (jumps) ways.emplace_back(at + static_cast<size_t>(instruction.distance), run);
      if (!instruction.falls_through()) break;
      at += instruction.length;
    }
  }
  return std::nullopt;
}

}  // namespace

Rule rule_in_method(Bytes code, size_t position, int16_t frame_words, bool is_in_prologue) {
  // The steps of a prologue or an epilogue are closer together than this, so the frame is whole after so many others.
  constexpr int longest_pause = 12;
  constexpr int most_instructions = 64;
  const Rule whole_frame = rule_by_size(frame_words);

  StackEffect run;
  for (int count = 0, pause = 0; count < most_instructions && pause < longest_pause; ++count) {
    const Instruction instruction = instruction_at(code, position);
    const size_t target = position + static_cast<size_t>(instruction.distance);
    // A method jumps to other blobs only without a frame: for a safepoint at its return, or to pass an exception on.
    const bool leaves =
        instruction.flow == Flow::return_to_caller || (instruction.flow == Flow::jump && target >= code.size());
    if (leaves) return rule_before(run).value_or(whole_frame);
    // A call may never return, and then unrelated code follows it.
    if (instruction.flow == Flow::call || (!instruction.falls_through() && instruction.flow != Flow::jump)) break;
    run.apply(instruction);
    pause = moves_stack_pointer(instruction) ? 0 : pause + 1;
    position = instruction.flow == Flow::jump ? target : position + instruction.length;
  }
  run.remove_frame(unwind::x86_64_abi, whole_frame);
  const Rule rule = rule_before(run).value_or(whole_frame);
  // What the body is about to push is not part of the frame.
  const bool saw_pushes = !is_in_prologue && rule.kind == Rule::Kind::from_sp && rule.cfa_words < frame_words;
  return saw_pushes ? whole_frame : rule;
}

std::optional<Rule> rule_in_stub(Bytes code, size_t position) {
  if (const std::optional<Rule> rule = rule_by_return(code, position, true)) return rule;
  // A stub that saves all registers also reloads its own frame pointer, which does not change it.
  return rule_by_return(code, position, false);
}

std::vector<Loop> loops_around(Bytes code, size_t position) {
  constexpr int most_instructions = 512;
  std::vector<Loop> loops;
  size_t at = position;
  for (int count = 0; count < most_instructions; ++count) {
    const Instruction instruction = instruction_at(code, at);
    if (instruction.flow == Flow::invalid || instruction.flow == Flow::return_to_caller) break;
    const size_t target = at + static_cast<size_t>(instruction.distance);
    at += instruction.length;
    const bool jumps = instruction.flow == Flow::jump || instruction.flow == Flow::branch;
    if (jumps && target <= position) loops.push_back({target, at});
  }
  return loops;
}

bool follows_call(Bytes code, size_t position) {
  return std::ranges::any_of(unwind::x86_64_abi.call_lengths, [&](uint8_t length) {
    const Instruction instruction = instruction_at(code, position - length);
    return instruction.flow == Flow::call && instruction.length == length;
  });
}

}  // namespace scorch::runtimes::hotspot
