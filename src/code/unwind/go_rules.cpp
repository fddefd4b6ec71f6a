#include "code/unwind/go_rules.h"

#include <algorithm>
#include <initializer_list>

namespace scorch::unwind {
namespace {

using cfi::RegisterRule;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// Go saves the frame pointer below the return address. On AArch64 both are at the bottom of the frame.
cfi::FrameRules rules_for_frame(const Abi& abi, int64_t size) {
  const bool pushes_return_address = abi.link_register == Abi::no_register;
  cfi::FrameRules rules = abi.plain_rules(abi.stack_pointer, pushes_return_address ? size + 8 : size);
  if (size == 0) return rules;
  const int64_t return_slot = pushes_return_address ? -8 : -size;
  rules.row.registers[rules.return_address_register] = RegisterRule(RegisterRule::Kind::saved_at_offset, return_slot);
  rules.row.registers[abi.frame_pointer] = RegisterRule(RegisterRule::Kind::saved_at_offset, return_slot - 8);
  return rules;
}

Rule::Source source_of(const Abi& abi, const symbols::GoFrame& frame, const Site& site) {
  using Source = Rule::Source;
  if (is_one_of(frame.function, {"runtime.goschedImpl", "runtime.preemptPark"})) return Source::go_scheduler;
  // The compiler's wrappers have the names of the functions that they wrap.
  if (!frame.is_assembly) return Source::certain;
  if (frame.function == "runtime.systemstack_switch") return Source::go_stand_in;
  if (is_one_of(frame.function, {"runtime.systemstack", "runtime.morestack", "runtime.asmcgocall"})) {
    return Source::go_system_stack;
  }
  // The first has a frame of the same size on both of its stacks. The second moves only the new thread's pointer.
  if (is_one_of(frame.function, {"runtime.cgocallback", "runtime.clone"})) return Source::certain;

  const bool moves =
      frame.writes_stack_pointer || seems_to_switch_stacks(abi, site.file, LinkAddress{frame.start}, frame.code_size);
  if (!moves) return Source::certain;
  return frame.size == 0 ? Source::inferred : Source::go_moved_pointer;
}

}  // namespace

bool seems_to_switch_stacks(const Abi& abi, const elf::ElfFile& file, LinkAddress start, uint64_t size) {
  constexpr uint64_t max_switching_size = 256;
  return size <= max_switching_size && abi.switches_stacks(file, start, size);
}

std::optional<SourcedRules> go_rules_at(const Abi& abi, const symbols::GoTable& table, const Site& site) {
  // No call ends a Go function, and the runtime makes up return addresses that follow none. So nothing is subtracted.
  const std::optional<symbols::GoFrame> frame = table.frame_at(raw(site.address));
  if (!frame) return std::nullopt;
  // After `mcall` and during `gogo`, the thread works for no goroutine.
  if (frame->is_assembly && is_one_of(frame->function, {"runtime.goexit", "runtime.mstart", "runtime.rt0_go",
                                                        "runtime.mcall", "runtime.gogo", "gogo"})) {
    return SourcedRules{abi.root_rules()};
  }
  return SourcedRules{rules_for_frame(abi, frame->size), source_of(abi, *frame, site)};
}

}  // namespace scorch::unwind
