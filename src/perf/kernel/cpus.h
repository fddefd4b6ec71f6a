#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace scorch::kernel {

/// "0-3,8", as sysfs and -C spell it. The result is sorted and has no repeats.
Result<std::vector<int>> parse_cpu_list(std::string_view text);

std::vector<int> online_cpus();

/// Where a CPU lies. A number that the kernel does not tell is 0.
struct CpuPlace {
  int node = 0;
  int socket = 0;
  int die = 0;
  /// Distinct only within its die.
  int core = 0;
};
CpuPlace place_of_cpu(const std::string& sysfs, int cpu);

}  // namespace scorch::kernel
