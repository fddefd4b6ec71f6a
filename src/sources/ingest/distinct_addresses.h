#pragma once

#include <span>
#include <vector>

#include "base/module.h"
#include "base/parallel.h"

namespace scorch::ingest {

struct DistinctAddresses {
  /// The modules in use, sorted by content, after the unknown and the truncated one.
  Modules modules;
  /// Sorted, with ids from `modules`.
  std::vector<CodeAddress> addresses;
  /// For each address that was given, in order, its index in `addresses`.
  std::vector<uint32_t> indexes;
};

DistinctAddresses distinct_addresses(const Modules& modules, std::span<const std::span<const CodeAddress>> lists,
                                     WorkerPool& pool);

}  // namespace scorch::ingest
