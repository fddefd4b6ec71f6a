// What the two shells' completions share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "apps/cli/command.h"

namespace scorch::manual {

enum class ValueKind : uint8_t { none, choice, file, folder, events, processes, other };

ValueKind value_kind(const cli::Option& option);
bool is_positional(const cli::Option& option);

}  // namespace scorch::manual
