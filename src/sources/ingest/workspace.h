#pragma once

#include <future>
#include <memory>
#include <optional>

#include "base/parallel.h"
#include "code/process/machine.h"
#include "code/store/binary_store.h"
#include "code/symbols/symbolizer.h"
#include "code/unwind/unwinder.h"
#include "sources/ingest/recording.h"
#include "sources/ingest/runtime_names.h"

namespace scorch::ingest {

/// What gives samples their stacks and names, whether they come from a file or from live rings.
struct Workspace {
  /// `header` tells where the samples were taken, and must outlive this. `recorded_at` is when the recording was last
  /// written to: a binary that is newer than that may not be the one that ran.
  Workspace(const ReadOptions& options, const perfdata::Header& header, std::optional<Nanoseconds> recorded_at = {});

  Architecture architecture;
  /// How many branches the hardware remembers.
  size_t branch_capacity;
  bool shows_native_stacks;
  process::Machine machine;
  RuntimeNames runtime_names{machine.runtime_codes()};
  std::shared_ptr<store::BinaryStore> binaries;
  symbols::Symbolizer symbolizer;
  unwind::RuleLibrary rules;
  WorkerPool pool;
  /// Loads the kernel's names in the background. It is the last member, so it is waited for before the others are
  /// destroyed.
  std::future<void> kernel_names;
};

/// Tells `machine` of the header's build ids from index `known` on, and updates `known`: a pipe brings more as it goes.
void learn_build_ids(process::Machine& machine, const perfdata::Header& header, size_t& known);

}  // namespace scorch::ingest
