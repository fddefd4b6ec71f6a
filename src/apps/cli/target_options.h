// The options that say what to observe, shared by record, stat and top.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "perf/kernel/target.h"

namespace scorch::cli {

/// -p, --with-children, -t, -a, -C, -G, -i (--no-inherit), --duration
std::vector<Option> target_options(kernel::Target& target);
/// -D
Option delay_option(kernel::Target& target);

enum class WithoutTarget : uint8_t { refuse, whole_system };

/// Adds the command, and checks that the options go together.
Result<> complete_target(kernel::Target& target, const std::vector<std::string>& command, WithoutTarget otherwise);

}  // namespace scorch::cli
