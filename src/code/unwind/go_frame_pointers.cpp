#include "code/unwind/go_frame_pointers.h"

namespace scorch::unwind {
namespace {

using records::StackEnd;

bool enter_go_file(CodeCursor& code, uint64_t address) {
  return code.enter(RuntimeAddress{address}) && code.rules() != nullptr && code.rules()->has_go_code();
}

/// The kernel's walk then passes over the leaf's caller. In a recursion, the addresses alone would not show that.
bool leaf_lacks_record(const CutWalk& walk, uint64_t pc, CodeCursor& code) {
  const Rule rule = code.enter(RuntimeAddress{pc}) ? code.rule_at(pc, Arrival::interrupted) : Rule{};
  if (rule.kind != Rule::Kind::from_sp || !rule.is_certain()) return false;
  return rule.fp_slot == Rule::still_in_register || walk.fp != walk.sp + 8 * (int64_t{rule.cfa_words} + rule.fp_slot);
}

/// How many of the kernel's callers are among the frames already. It has only those of functions with a frame record.
size_t count_known_callers(const CutWalk& walk, Words callers, CodeCursor& code, const std::vector<uint64_t>& frames) {
  const size_t first_caller = walk.first_frame + (leaf_lacks_record(walk, frames[walk.first_frame], code) ? 2 : 1);
  size_t count = 0;
  for (size_t index = first_caller; index < frames.size() && count < callers.size(); ++index) {
    if (frames[index] == callers[count]) ++count;
  }
  return count;
}

}  // namespace

StackEnd follow_go_frame_pointers(const CutWalk& walk, const OtherStacks& others, CodeCursor& code,
                                  std::vector<uint64_t>& frames) {
  const size_t known_frames = frames.size();
  const uint64_t last = frames.back() - (known_frames > walk.first_frame + 1 ? 1 : 0);
  if (!enter_go_file(code, last) || !code.rules()->is_go_function_at(code.offset_of(last)))
    return StackEnd::copy_too_short;

  const Words callers = others.frame_pointer_callers;
  bool has_left_goroutine = false;
  size_t next = count_known_callers(walk, callers, code, frames);
  for (; next < callers.size() && enter_go_file(code, callers[next] - 1); ++next) {
    const Rule rule = code.rule_at(callers[next], Arrival::returned);
    if (rule.source != Rule::Source::go_stand_in) frames.push_back(callers[next]);
    has_left_goroutine |= rule.source == Rule::Source::go_scheduler;
    if (rule.kind == Rule::Kind::root || (has_left_goroutine && rule.source == Rule::Source::go_system_stack)) {
      return StackEnd::root;
    }
  }
  if (next == callers.size() && frames.size() > known_frames && others.reached_depth_limit)
    return StackEnd::depth_limit;
  frames.resize(known_frames);
  return StackEnd::copy_too_short;
}

}  // namespace scorch::unwind
