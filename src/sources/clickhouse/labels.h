// What users write to describe and to pick recordings.
#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace scorch::clickhouse {

using Label = std::pair<std::string, std::string>;
/// "host" takes the place of the recording's host name.
using Labels = std::map<std::string, std::string>;

/// "KEY=VALUE", of any bytes.
Result<Label> parse_label(std::string_view text);

}  // namespace scorch::clickhouse
