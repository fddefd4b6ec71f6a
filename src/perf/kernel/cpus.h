#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"

namespace scorch::kernel {

/// "0-3,8", as sysfs and -C spell it. The result is sorted and has no repeats.
Result<std::vector<int>> parse_cpu_list(std::string_view text);

std::vector<int> online_cpus();

}  // namespace scorch::kernel
