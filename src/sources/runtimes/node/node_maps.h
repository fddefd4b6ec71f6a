#pragma once

#include <span>
#include <string>

#include "base/hash_map.h"
#include "perf/kernel/target_run.h"
#include "perf/records/record.h"

namespace scorch::runtimes {

/// Has the node processes of a command name their code in perf maps, and removes those files when it is destroyed.
/// V8 keeps frame pointers, so names are all that its stacks lack.
class NodeMaps {
 public:
  NodeMaps() = default;
  NodeMaps(const NodeMaps&) = delete;
  NodeMaps& operator=(const NodeMaps&) = delete;
  ~NodeMaps();

  /// Adds to the environment, and says so, if the command looks as if it ran node and has no such flags of its own.
  void prepare(std::span<const std::string> command, kernel::LaunchOptions& launch);
  void follow(Pid command) { descendants_.insert(command); }
  /// Takes every record of the capture, on one thread.
  void note(records::RecordView record);

 private:
  bool is_active_ = false;
  HashSet<Pid> descendants_;
  /// Those of them that ran node, also if they have exited.
  HashSet<Pid> nodes_;
};

}  // namespace scorch::runtimes
