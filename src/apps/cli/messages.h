// Lines for standard error. Each is made printable, so it may hold names from a profile.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace scorch::cli {

/// "scorch: ...", for errors and for what a command chose or did.
void say(std::string_view message);
/// "warning: ..."
void warn(std::string_view message);
void warn_all(std::span<const std::string> messages);

}  // namespace scorch::cli
