#include "manual/completion.h"

namespace scorch::manual {

ValueKind value_kind(const cli::Option& option) {
  const std::string& name = option.value_name;
  if (name.empty() && !is_positional(option)) return ValueKind::none;
  if (!option.choices.empty()) return ValueKind::choice;
  if (name == "FILE" || name == "OUT") return ValueKind::file;
  if (name == "DIR") return ValueKind::folder;
  if (name == "EVENTS" || name == "EVENT") return ValueKind::events;
  if (name == "PIDS" || name == "TIDS") return ValueKind::processes;
  return ValueKind::other;
}

bool is_positional(const cli::Option& option) {
  return !option.names.starts_with('-');
}

}  // namespace scorch::manual
