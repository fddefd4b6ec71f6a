// The options that say what to sample and how, shared by record and top.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "perf/kernel/event_roots.h"
#include "sources/capture/options.h"

namespace scorch::cli {

struct SamplingOptions {
  /// `capture.target` is filled by `target_options`.
  capture::CaptureOptions capture;
  /// Each value of -e, whole.
  std::vector<std::string> event_lists;
  bool one_group = false;
  bool memory = false;
  bool stacks_given = false;
};

/// -e, --group, -F, -c, -m, -r, -g, --call-graph
std::vector<Option> sampling_options(SamplingOptions& options);
/// --mem, -d, --phys-data, -W, --sample-cpu, -R, -b, -j, --off-cpu, --raw-stacks
std::vector<Option> sample_content_options(SamplingOptions& options);

/// Parses the events, and checks that the options go together.
Result<capture::CaptureOptions> complete_sampling(const SamplingOptions& options,
                                                  const kernel::EventRoots& roots = kernel::system_event_roots());

}  // namespace scorch::cli
