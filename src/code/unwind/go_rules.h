// Unwind rules for Go, from the table that its runtime keeps. Stripped programs have that too, and only it tells where
// the runtime moves between a goroutine's stack and the thread's own.
#pragma once

#include <optional>

#include "code/symbols/go_table.h"
#include "code/unwind/rule.h"

namespace scorch::unwind {

struct SourcedRules {
  cfi::FrameRules rules;
  Rule::Source source = Rule::Source::certain;
};

/// For releases before Go 1.17, whose tables do not say it: whether a function's instructions move to another stack.
bool seems_to_switch_stacks(const Abi& abi, const elf::ElfFile& file, LinkAddress start, uint64_t size);

/// Nothing for code that is not Go's.
std::optional<SourcedRules> go_rules_at(const Abi& abi, const symbols::GoTable& table, const Site& site);

}  // namespace scorch::unwind
