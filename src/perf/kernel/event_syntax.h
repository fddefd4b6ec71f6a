// The shape of an event list, before any name is looked up.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// One event, or several in braces. The views point into the list.
struct GroupText {
  std::vector<std::string_view> members;
  /// Those after the closing brace.
  std::string_view modifiers;
  bool has_braces = false;
};

/// NAME[/TERMS/][:MODIFIERS], where NAME may itself hold colons.
struct EventText {
  std::string_view whole;
  std::string_view name;
  std::optional<std::string_view> terms;
  std::string_view modifiers;
};

Result<std::vector<GroupText>> split_event_list(std::string_view list);

Result<EventText> split_event(std::string_view whole);

/// Like `find`, but it passes over text in single quotes.
size_t find_unquoted(std::string_view text, char wanted, size_t from = 0);
bool is_breakpoint_text(std::string_view text);
/// uprobe:BINARY:FUNCTION, whose slashes and colons are part of those names. It takes no terms and no modifiers.
bool is_probe_text(std::string_view text);

/// Applies an event's own modifiers followed by its group's, all at once.
Result<> apply_modifiers(std::string_view letters, EventSpec& event);

}  // namespace scorch::kernel
