#pragma once

#include <future>
#include <memory>

#include "base/parallel.h"
#include "code/process/machine.h"
#include "code/store/binary_store.h"
#include "code/symbols/symbolizer.h"
#include "code/unwind/unwinder.h"
#include "sources/ingest/recording.h"

namespace scorch::ingest {

/// What gives samples their stacks and names, whether they come from a file or from live rings.
struct Workspace {
  /// `header` tells where the samples were taken, and must outlive this.
  Workspace(const ReadOptions& options, const perfdata::Header& header);

  Architecture architecture;
  /// How many branches the hardware remembers.
  size_t branch_capacity;
  std::shared_ptr<store::BinaryStore> binaries;
  symbols::Symbolizer symbolizer;
  unwind::RuleLibrary rules;
  process::Machine machine;
  WorkerPool pool;
  /// Loads them ahead of need. It comes last, so that it is waited for before the rest goes.
  std::future<void> kernel_names;
};

/// Tells `machine` of the header's build ids from index `known` on, and updates `known`: a pipe brings more as it goes.
void learn_build_ids(process::Machine& machine, const perfdata::Header& header, size_t& known);

}  // namespace scorch::ingest
