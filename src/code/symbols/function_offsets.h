#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"

namespace scorch::symbols {

/// Where each function of that name starts in the binary: its overloads, and the copies that the compiler specialised.
/// The name is mangled, or as a report shows it. Fails, with a hint, if there is none.
Result<std::vector<FileOffset>> function_offsets(const std::string& path, std::string_view name);

}  // namespace scorch::symbols
