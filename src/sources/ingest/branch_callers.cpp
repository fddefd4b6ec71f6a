#include "sources/ingest/branch_callers.h"

namespace scorch::ingest {
namespace {

/// On x86-64. Other architectures have shorter ones.
constexpr uint64_t longest_instruction = 15;
/// Without names to tell functions apart, more code than this without a taken branch is taken for a gap.
constexpr uint64_t longest_straight_run = 4096;

bool lies_within(CodeAddress address, CodeAddress start, uint64_t bytes) {
  return address.module == start.module && address.module != ModuleId::unknown && address.offset - start.offset < bytes;
}

}  // namespace

void BranchCallers::start(const ParsedSample& sample, const DerivedSample& itself) {
  position_ = itself.leaf;
  callers_ = itself.callers;
  stack_end_ = itself.stack_end;
  has_stack_ = setup_.detail.stacks && unwind::has_stacks(*sample.attr);
  only_open_calls_ = unwind::has_branch_call_stacks(*sample.attr);
  // A filter on the kinds of branch hides calls or returns, and nothing shows where.
  lost_track_ = !only_open_calls_ && (sample.attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY) == 0;
}

void BranchCallers::undo(const records::Branch& branch, CodeAddress target, DerivedSample& at_source) {
  if (!has_stack_) return;
  const CodeAddress source = at_source.leaf;
  if (!lost_track_ && !setup_.workspace.machine.modules()[target.module].in_kernel()) leave_kernel();
  lost_track_ = lost_track_ || (!only_open_calls_ && !runs_straight_to_position(target));

  const Transfer transfer = lost_track_ ? Transfer::unknown : transfer_of(branch, source, target);
  if (transfer == Transfer::call) {
    callers_ = setup_.tree.caller_of(callers_);
  } else if (transfer == Transfer::ret) {
    // A caller's frame lies inside its call, which ends just before the address that is returned to.
    callers_ = setup_.tree.child_of(callers_, {target.offset - 1, target.module, target.generation});
  } else if (transfer == Transfer::unknown) {
    lost_track_ = true;
    callers_ = setup_.tree.child_of(profile::StackId::none, {.module = ModuleId::truncated});
    stack_end_ = records::StackEnd::unexplained;
  }
  position_ = source;
  at_source.callers = callers_;
  at_source.stack_end = stack_end_;
}

/// A sample in the kernel may come with the branches of user code alone. They led to its first user frame.
void BranchCallers::leave_kernel() {
  const Modules& modules = setup_.workspace.machine.modules();
  while (modules[position_.module].in_kernel() && callers_ != profile::StackId::none) {
    position_ = setup_.tree.address_of(callers_);
    callers_ = setup_.tree.caller_of(callers_);
  }
}

bool BranchCallers::runs_straight_to_position(CodeAddress target) {
  const std::optional<CodeAddress> function = function_start(target);
  return function ? function == function_start(position_) : lies_within(position_, target, longest_straight_run);
}

BranchCallers::Transfer BranchCallers::transfer_of(const records::Branch& branch, CodeAddress source,
                                                   CodeAddress target) {
  const Transfer call = is_innermost_call(source) ? Transfer::call : Transfer::unknown;
  if (only_open_calls_ || branch.type == "CALL" || branch.type == "IND_CALL" || branch.type == "COND_CALL") return call;
  if (branch.type == "RET" || branch.type == "COND_RET") return Transfer::ret;
  if (branch.type == "COND" || branch.type == "UNCOND" || branch.type == "IND") return Transfer::jump;
  if (!branch.type.empty()) return Transfer::unknown;

  // Most recordings hold no types. Then the bounds of functions tell, except between the kernel and user code.
  const Modules& modules = setup_.workspace.machine.modules();
  if (modules[source.module].in_kernel() != modules[target.module].in_kernel()) return Transfer::unknown;
  const std::optional<CodeAddress> function = function_start(target);
  if (!function) return call;
  if (*function == target) return call == Transfer::call ? call : Transfer::jump;
  return function == function_start(source) ? Transfer::jump : Transfer::ret;
}

bool BranchCallers::is_innermost_call(CodeAddress source) const {
  return callers_ != profile::StackId::none &&
         lies_within(setup_.tree.address_of(callers_), source, longest_instruction);
}

std::optional<CodeAddress> BranchCallers::function_start(CodeAddress address) {
  if (address.module == ModuleId::unknown || address.module == ModuleId::truncated) return std::nullopt;
  const auto [entry, is_new] = function_starts_.try_emplace(address);
  if (is_new) {
    const Module& module = setup_.workspace.machine.modules()[address.module];
    if (const auto symbol = setup_.workspace.symbolizer.names_for(module).symbol_at(address)) {
      entry->second = CodeAddress{symbol->start, address.module, address.generation};
    }
  }
  return entry->second;
}

}  // namespace scorch::ingest
