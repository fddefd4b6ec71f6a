#include "perf/kernel/cpus.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/file.h"
#include "base/lists.h"
#include "base/text.h"
#include "perf/kernel/kernel_files.h"

namespace scorch::kernel {

Result<std::vector<int>> parse_cpu_list(std::string_view text) {
  constexpr int highest_cpu = 65535;
  std::set<int> cpus;
  for (const std::string_view item : split_list(text)) {
    const size_t dash = item.find('-');
    const auto first = parse_integer<int>(trimmed(item.substr(0, dash)));
    const auto last = dash == std::string_view::npos ? first : parse_integer<int>(trimmed(item.substr(dash + 1)));
    if (!first || !last || *last < *first || *last > highest_cpu) {
      return fail("'{}' is not a list of CPUs such as 0,2-5", text);
    }
    for (int cpu = *first; cpu <= *last; ++cpu) {
      cpus.insert(cpu);
    }
  }
  return std::vector<int>(cpus.begin(), cpus.end());
}

std::vector<int> online_cpus() {
  const auto listed = read_file("/sys/devices/system/cpu/online").and_then(parse_cpu_list);
  if (listed && !listed->empty()) return *listed;

  std::vector<int> cpus(static_cast<size_t>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN))));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

CpuPlace place_of_cpu(const std::string& sysfs, int cpu) {
  const std::string folder = fmt::format("{}/devices/system/cpu/cpu{}", sysfs, cpu);
  const auto id_in = [&](std::string_view file) {
    const std::string text = read_attribute(fmt::format("{}/topology/{}", folder, file)).value_or("");
    return std::max(parse_integer<int>(text).value_or(0), 0);
  };
  CpuPlace place{.socket = id_in("physical_package_id"), .die = id_in("die_id"), .core = id_in("core_id")};
  for (const std::string_view entry : folder_entries(folder)) {
    if (entry.starts_with("node")) place.node = parse_integer<int>(entry.substr(4)).value_or(0);
  }
  return place;
}

}  // namespace scorch::kernel
