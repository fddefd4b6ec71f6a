// The options of the commands that send to a server.
#pragma once

#include "apps/cli/command.h"
#include "sources/clickhouse/labels.h"

namespace scorch::cli {

struct SendingOptions {
  std::string url;
  clickhouse::Labels labels;
};

/// --to, --label, --cmdline
std::vector<Option> sending_options(SendingOptions& options);

}  // namespace scorch::cli
