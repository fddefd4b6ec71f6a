#include "code/unwind/function_code.h"

#include <algorithm>

#include "code/unwind/stack_effect.h"

namespace scorch::unwind {
namespace {

void add_function_at(const FileRules& rules, uint64_t address, CallTargets& targets) {
  const std::optional<FunctionCode> function = FunctionCode::around(rules, address);
  if (!function) targets.may_be_any = true;
  if (function && !targets.includes(*function)) targets.functions.push_back(*function);
}

void add_target(const FileRules& rules, uint64_t address, const FileRules& library, CallTargets& targets) {
  const std::optional<std::string_view> import = rules.dynamic_links().import_at(LinkAddress{address});
  if (!import) return add_function_at(rules, address, targets);

  const std::span<const DynamicLinks::Export> exports = library.dynamic_links().exports_named(*import);
  if (exports.empty()) targets.leaves_for_library = true;
  for (const DynamicLinks::Export& function : exports) {
    if (function.is_chosen_at_run_time) {
      targets.may_be_any = true;
    } else {
      add_function_at(library, raw(function.address), targets);
    }
  }
}

/// Follows every way through one function, and notes the heights of the frame pointer that each instruction sees.
class HeightSearch {
 public:
  explicit HeightSearch(std::vector<PlacedInstruction> code) : code_(std::move(code)), heights_(code_.size()) {}

  std::optional<int64_t> height_at(uint64_t site) {
    follow_from(0, {});
    // The table of a `switch` is not read. Its cases are the code that nothing else leads to.
    const std::optional<StackEffect> at_case = at_switch_;
    for (size_t index = 0; index < code_.size() && at_case; ++index) {
      if (heights_[index].empty() && code_[index].instruction.flow != Flow::padding) follow_from(index, *at_case);
    }
    const std::optional<size_t> index = index_of(site);
    return index && heights_[*index].size() == 1 ? heights_[*index].front() : std::nullopt;
  }

 private:
  using Height = std::optional<int64_t>;

  std::optional<size_t> index_of(uint64_t address) const {
    const auto found = std::ranges::lower_bound(code_, address, {}, &PlacedInstruction::address);
    if (found == code_.end() || found->address != address) return std::nullopt;
    return static_cast<size_t>(found - code_.begin());
  }

  /// Two heights are enough to show that the instructions from here on have no single one.
  bool note(size_t index, Height height) {
    std::vector<Height>& known = heights_[index];
    if (known.size() == 2 || std::ranges::find(known, height) != known.end()) return false;
    known.push_back(height);
    return true;
  }

  void follow_from(size_t first, const StackEffect& start) {
    for (std::vector<std::pair<size_t, StackEffect>> ways = {{first, start}}; !ways.empty();) {
      auto [index, effect] = ways.back();
      ways.pop_back();
      for (; index < code_.size() && note(index, effect.frame_pointer_height()); ++index) {
        const Instruction& instruction = code_[index].instruction;
        effect.apply(instruction);
        if (instruction.flow == Flow::jump || instruction.flow == Flow::branch) {
          if (const std::optional<size_t> target = index_of(code_[index].target())) ways.emplace_back(*target, effect);
        }
        const bool may_be_switch = instruction.flow == Flow::indirect_jump || instruction.flow == Flow::dispatch;
        // A jump without a frame may also be a tail call, so one with a frame takes its place.
        if (may_be_switch && !(at_switch_ && at_switch_->frame_pointer_height())) at_switch_ = effect;
        if (!instruction.falls_through()) break;
      }
    }
  }

  std::vector<PlacedInstruction> code_;
  /// By instruction.
  std::vector<std::vector<Height>> heights_;
  std::optional<StackEffect> at_switch_;
};

}  // namespace

std::optional<FunctionCode> FunctionCode::around(const FileRules& rules, uint64_t address) {
  const std::optional<cfi::FunctionBounds> bounds = rules.function_at(LinkAddress{address});
  if (!bounds) return std::nullopt;
  return FunctionCode{&rules, raw(bounds->start), raw(bounds->end)};
}

std::optional<std::vector<PlacedInstruction>> instructions_of(const Abi& abi, const FunctionCode& function) {
  constexpr uint64_t largest_function = 128 << 10;
  if (function.end - function.start > largest_function) return std::nullopt;
  std::vector<PlacedInstruction> code;
  for (uint64_t address = function.start; address < function.end; address = code.back().next()) {
    code.push_back({address, abi.decode(function.rules->file(), LinkAddress{address})});
    if (code.back().instruction.flow == Flow::invalid) return std::nullopt;
  }
  return code;
}

bool CallTargets::includes(const FunctionCode& function) const {
  return std::ranges::find(functions, function) != functions.end();
}

CallTargets first_targets_of(const FileRules& caller, const PlacedInstruction& call, const FileRules& library) {
  CallTargets targets{.may_be_any = !call.instruction.has_target};
  if (call.instruction.has_target) add_target(caller, call.target(), library, targets);
  return targets;
}

void add_tail_calls(const Abi& abi, const FileRules& library, CallTargets& targets) {
  constexpr size_t most_functions = 16;
  for (size_t index = 0; index < targets.functions.size(); ++index) {
    const FunctionCode function = targets.functions[index];
    const auto code = index < most_functions ? instructions_of(abi, function) : std::nullopt;
    if (!code) {
      targets.may_be_any = true;
      continue;
    }
    for (const PlacedInstruction& placed : *code) {
      const Flow flow = placed.instruction.flow;
      if (flow == Flow::indirect_jump || flow == Flow::tail_call) targets.may_be_any = true;
      if (flow != Flow::jump && flow != Flow::branch) continue;
      const bool leaves = placed.target() < function.start || placed.target() >= function.end;
      if (leaves) add_target(*function.rules, placed.target(), library, targets);
    }
  }
}

std::optional<int64_t> frame_pointer_height(const Abi& abi, const FunctionCode& function, uint64_t site) {
  std::optional<std::vector<PlacedInstruction>> code = instructions_of(abi, function);
  return code ? HeightSearch(std::move(*code)).height_at(site) : std::nullopt;
}

}  // namespace scorch::unwind
