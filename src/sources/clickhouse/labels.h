// What users write to describe and to pick recordings.
#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace scorch::clickhouse {

using Label = std::pair<std::string, std::string>;
/// "host" takes the place of the recording's host name.
using Labels = std::map<std::string, std::string>;

/// Among the labels of a push, this key asks to send the command lines of its processes, and is not sent itself. As a
/// label, the wish waits on disk with its recording. No user's key has an equals sign.
inline constexpr const char* send_command_lines = "=cmdline";

/// "KEY=VALUE", of any bytes.
Result<Label> parse_label(std::string_view text);

}  // namespace scorch::clickhouse
