// The options that say what to sample and how, shared by record and top.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "apps/cli/event_options.h"
#include "sources/capture/options.h"

namespace scorch::cli {

/// One use of -F or -c.
struct RateOption {
  /// How many times -e came before it.
  size_t lists_before = 0;
  /// One of these is 0.
  uint64_t frequency = 0;
  uint64_t period = 0;
};

struct SamplingOptions {
  /// `capture.target` is filled by `target_options`.
  capture::CaptureOptions capture{.command_lines = true, .runtimes = true, .bpf = capture::BpfUse::where_allowed};
  /// Each value of -e, whole.
  std::vector<std::string> event_lists;
  std::vector<std::string> filters;
  /// See `kernel::keep_to_level`.
  CpuLevel level = CpuLevel::unknown;
  metrics::Request metrics;
  /// In the order of the command line.
  std::vector<RateOption> rates;
  bool one_group = false;
  bool memory = false;
  bool stacks_given = false;
};

/// -e, --filter, the metrics, --group, -F, -c, -m, -r, -g, --call-graph, --bpf, --no-bpf, --no-cmdline
std::vector<Option> sampling_options(SamplingOptions& options);
/// --mem, -d, --phys-data, -W, --sample-cpu, -R, -b, -j, --off-cpu, --raw-stacks
std::vector<Option> sample_content_options(SamplingOptions& options);

/// Parses the events, and checks that the options go together.
Result<capture::CaptureOptions> complete_sampling(const SamplingOptions& options,
                                                  const kernel::EventRoots& roots = event_roots());

}  // namespace scorch::cli
