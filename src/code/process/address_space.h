#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/module.h"
#include "code/process/history.h"

namespace scorch::process {

/// Addresses [start, end) and what they hold.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  /// An address minus this is its `CodeAddress::offset`.
  uint64_t bias = 0;
  ModuleId module = ModuleId::unknown;
  bool executable = false;

  bool contains(RuntimeAddress address) const { return raw(address) - start < end - start; }
  CodeAddress locate(RuntimeAddress address) const { return {raw(address) - bias, module}; }
};

/// The mappings of one process, or of the kernel, at every point in time. Nothing records an unmap: a mapping lasts
/// until another covers it.
///
/// Changes come in time order from one thread; between changes, any thread may look.
class AddressSpace {
 public:
  void map(Timestamp time, const Mapping& mapping);

  /// Sets what shows at all times wherever nothing else is mapped. Old files give the kernel the whole address range.
  void map_beneath(const Mapping& mapping);

  /// A space that starts with this one's latest mappings.
  AddressSpace fork();

  /// The part of a mapping that held `address` at `time`, or a mapping of the unknown module around it.
  Mapping find(RuntimeAddress address, Timestamp time) const;
  /// The stretch around `time` in which nothing changed.
  Period stable_period(Timestamp time) const;

  /// Promises that nobody will ask for an earlier time, so history before it can go.
  void forget_before(Timestamp time);

 private:
  struct Layer {
    Timestamp since;
    uint64_t bias;
    ModuleId module;
    bool executable;
  };
  /// A stretch of addresses whose bytes all share one history, oldest layer first.
  struct Segment {
    uint64_t end;
    std::vector<Layer> layers;
  };
  using Snapshot = std::vector<Mapping>;

  void split_at(uint64_t address);
  Snapshot latest_mappings() const;
  Mapping find_inherited(uint64_t address) const;

  std::map<uint64_t, Segment> segments_;
  std::vector<Timestamp> changes_;
  /// What shows wherever `segments_` has nothing: the parent's mappings at the fork.
  std::shared_ptr<const Snapshot> inherited_;
  /// Shared by children, each of which maps `since_snapshot_` over it: a process with many mappings that forks often
  /// would otherwise copy them all each time.
  std::shared_ptr<const Snapshot> snapshot_;
  std::vector<Mapping> since_snapshot_;
  Timestamp horizon_ = 0;
};

}  // namespace scorch::process
