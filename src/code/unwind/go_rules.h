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

/// Nothing for code that is not Go's.
std::optional<SourcedRules> go_rules_at(const Abi& abi, const symbols::GoTable& table, const Site& site);

}  // namespace scorch::unwind
