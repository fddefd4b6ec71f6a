// The shape of an event list, before any name is looked up.
#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "kernel/event_spec.h"

namespace scorch::kernel {

/// One event, or several in braces. The views point into the list.
struct GroupText {
  std::vector<std::string_view> members;
  /// Those after the closing brace.
  std::string_view modifiers;
};

Result<std::vector<GroupText>> split_event_list(std::string_view list);

/// Whether the text is made of modifier letters only.
bool are_modifiers(std::string_view text);

/// Applies an event's own modifiers followed by its group's, all at once.
Result<> apply_modifiers(std::string_view letters, EventSpec& event);

}  // namespace scorch::kernel
