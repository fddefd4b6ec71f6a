// `report --mem` and `report -b`.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "apps/cli/reading.h"
#include "apps/cli/report_options.h"

namespace scorch::cli {

struct PreciseOptions {
  bool memory = false;
  bool branches = false;

  bool replaces_view() const { return memory || branches; }
};

/// --mem, -b
std::vector<Option> precise_options(PreciseOptions& options);

struct PreciseDestination {
  /// "text", "json" or "csv"
  std::string format;
  std::string path;
  bool pager = true;
};

Result<ExitStatus> report_precisely(const PreciseOptions& options, const ReadingOptions& reading,
                                    const TableChoices& choices, const PreciseDestination& where);

}  // namespace scorch::cli
