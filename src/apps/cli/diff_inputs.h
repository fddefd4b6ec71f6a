// The recordings that `diff` compares: finding them, reading them, and what to warn of.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/reading_options.h"
#include "model/analysis/diff.h"
#include "model/analysis/health.h"

namespace scorch::cli {

struct DiffInput {
  profile::Profile profile;
  /// Of the items of filters that match nothing, only those that match in no run at all.
  std::vector<analysis::Finding> findings;
  /// The one that is compared.
  EventId event{};
};

struct DiffInputs {
  std::vector<DiffInput> before;
  std::vector<DiffInput> after;
};

/// The runs that the values of --before or --after name. Each value is a file, a list or a pattern; for a server, it is
/// one selection.
Result<std::vector<std::string>> expand_diff_runs(const std::vector<std::string>& values,
                                                  const ReadingOptions& reading);

/// Also chooses the event, and says so if there was a choice.
Result<DiffInputs> read_diff_inputs(const ReadingOptions& reading, const std::vector<std::string>& before,
                                    const std::vector<std::string>& after, profile::Detail detail,
                                    const analysis::Keys& keys);

/// `side` must outlive them.
std::vector<analysis::DiffRun> runs_of(const std::vector<DiffInput>& side);

std::vector<std::string> diff_warnings(const DiffInputs& inputs, const analysis::Diff& diff);

}  // namespace scorch::cli
