// The options of perf and of kerneltop that scorch does not have. They are asked only about an option that a command
// does not know, so they take no abbreviation away and stay out of the help.
#pragma once

#include <optional>
#include <string_view>

namespace scorch::cli {

struct ForeignOption {
  /// Why not, and what to use. Empty if the option would change nothing here, and so is accepted.
  std::string_view advice;
  bool takes_value = false;
};

/// `name` is "-x" or "--name".
std::optional<ForeignOption> find_foreign_option(std::string_view command, std::string_view name);

}  // namespace scorch::cli
