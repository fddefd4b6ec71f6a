#pragma once

#include <optional>
#include <string>

namespace scorch::kernel {

/// The file that `execvp` would run. A name with a slash stays as it is.
std::optional<std::string> program_path(const std::string& name);

}  // namespace scorch::kernel
