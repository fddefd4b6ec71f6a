#pragma once

#include <optional>

#include "base/hash_map.h"
#include "perf/records/branch.h"
#include "sources/ingest/deriver.h"

namespace scorch::ingest {

/// Works out the callers that each branch of a sample had.
///
/// A sample's stack is that of the moment after its newest branch. An older branch may lie in a function that has
/// returned since, so the stack is wound back, branch by branch: undoing a call takes its frame off, and undoing a
/// return puts one on. Where the branches do not tell what happened, that branch and all older ones get a cut stack.
class BranchCallers {
 public:
  explicit BranchCallers(const DeriverSetup& setup) : setup_(setup) {}

  void start(const ParsedSample& sample, const DerivedSample& itself);

  /// Takes the branches from the newest to the oldest. Gives `at_source`, whose leaf is the branch's source, its stack.
  void undo(const records::Branch& branch, CodeAddress target, DerivedSample& at_source);

 private:
  enum class Transfer : uint8_t { jump, call, ret, unknown };

  bool runs_straight_to_position(CodeAddress target);
  void leave_kernel();
  Transfer transfer_of(const records::Branch& branch, CodeAddress source, CodeAddress target);
  bool is_innermost_call(CodeAddress source) const;
  std::optional<CodeAddress> function_start(CodeAddress address);

  DeriverSetup setup_;
  HashMap<CodeAddress, std::optional<CodeAddress>> function_starts_;

  /// The instruction that the branches undone so far started from, and its stack.
  CodeAddress position_;
  profile::StackId callers_ = profile::StackId::none;
  records::StackEnd stack_end_ = records::StackEnd::root;
  bool has_stack_ = false;
  /// The hardware kept only the calls that have not returned, so each branch is one frame of the stack.
  bool only_open_calls_ = false;
  bool lost_track_ = false;
};

}  // namespace scorch::ingest
