#pragma once

#include <set>
#include <string>

#include "base/hash_map.h"
#include "perf/records/record.h"

namespace scorch::capture {

/// Finds the programs at whose exec the kernel removed our events, as it does for one that gains privileges or that
/// its user may not read (`begin_new_exec` in fs/exec.c). No record says so. But the process gets its new name and
/// then seems to exit before it has mapped any code, which no program that really runs can do.
class UnsampledExecs {
 public:
  /// Takes all records but samples, in time order.
  void add(records::RecordView record);
  /// The first few of their names.
  const std::set<std::string>& programs() const { return programs_; }

 private:
  /// The name of each process that has mapped nothing since its exec.
  HashMap<Pid, std::string> starting_;
  std::set<std::string> programs_;
};

}  // namespace scorch::capture
