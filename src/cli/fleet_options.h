// The options of the commands that send to a server.
#pragma once

#include "cli/command.h"
#include "fleet/labels.h"

namespace scorch::cli {

struct SendingOptions {
  std::string url;
  fleet::Labels labels;
};

/// --to, --label
std::vector<Option> sending_options(SendingOptions& options);

}  // namespace scorch::cli
