#pragma once

#include <string>
#include <vector>

#include "base/output.h"

namespace scorch::script {

/// `report -D`: each record in the file's order, with its offset, its bytes and their meaning. Returns the warnings.
Result<std::vector<std::string>> write_dump(const std::string& path, bool with_header, Output& output);

}  // namespace scorch::script
