// Small reads from sysfs and tracefs, where a missing file is an answer and no error.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scorch::kernel {

/// The names in a folder, sorted; none if it cannot be read.
std::vector<std::string> folder_entries(const std::string& path);

/// A file's text without the blanks around it.
std::optional<std::string> read_attribute(const std::string& path);

/// Matches `*`, `?` and `[...]`, in any letter case.
bool matches_wildcard(std::string_view pattern, const std::string& name);
bool has_wildcard(std::string_view pattern);

}  // namespace scorch::kernel
