#include "sources/counting/ratios.h"

#include <array>
#include <map>
#include <string_view>
#include <tuple>

namespace scorch::counting {
namespace {

using Peers = std::vector<const CounterLine*>;

struct HardwareRatio {
  uint64_t event;
  uint64_t base;
  std::string_view unit;
  bool is_percent;
};

constexpr std::array<HardwareRatio, 5> hardware_ratios{{
    {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, "insn per cycle", false},
    {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "of all branches", true},
    {PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, "of all cache refs", true},
    {PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, "frontend cycles idle", true},
    {PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, "backend cycles idle", true},
}};

/// By PERF_COUNT_HW_CACHE_*.
constexpr std::array<std::string_view, 7> cache_titles{"L1-dcache",  "L1-icache", "LL-cache", "dTLB cache",
                                                       "iTLB cache", "branch",    "node"};
constexpr uint64_t cache_miss_bit = uint64_t{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16;

auto levels_of(const perf_event_attr& attr) {
  return std::tuple<bool, bool, bool, bool, bool>(attr.exclude_user, attr.exclude_kernel, attr.exclude_hv,
                                                  attr.exclude_host, attr.exclude_guest);
}

std::optional<Ratio> ratio_to(const CounterLine& line, const Peers& peers, uint64_t base_config, std::string unit,
                              bool is_percent) {
  for (const CounterLine* peer : peers) {
    const bool matches = peer->attr.type == line.attr.type && peer->attr.config == base_config &&
                         levels_of(peer->attr) == levels_of(line.attr) && peer->core_pmu == line.core_pmu;
    if (!matches || peer->value.value_or(0) <= 0) continue;
    const auto ratio = static_cast<double>(line.value.value_or(0) / peer->value.value_or(1));
    return Ratio{is_percent ? ratio * 100 : ratio, std::move(unit), is_percent, 2};
  }
  return std::nullopt;
}

std::optional<Ratio> ratio_of(const CounterLine& line, const Peers& peers) {
  const uint64_t event = line.attr.config;
  if (line.attr.type == PERF_TYPE_HW_CACHE && (event & cache_miss_bit) != 0 && (event & 0xff) < cache_titles.size()) {
    return ratio_to(line, peers, line.attr.config - cache_miss_bit,
                    fmt::format("of all {} accesses", cache_titles[event & 0xff]), true);
  }
  for (const HardwareRatio& ratio : hardware_ratios) {
    if (line.attr.type != PERF_TYPE_HARDWARE || ratio.event != event) continue;
    return ratio_to(line, peers, ratio.base, std::string(ratio.unit), ratio.is_percent);
  }
  return std::nullopt;
}

/// The CPU time in which `line` was counted. The clock covers all CPUs, which one kind of core does not.
long double cpu_time_of(const CounterLine& line, const Peers& peers) {
  if (!line.core_pmu.empty()) return static_cast<long double>(line.count.enabled);
  for (const CounterLine* peer : peers) {
    if (peer->is_clock() && peer->core_pmu.empty() && peer->value) return peer->value.value_or(0);
  }
  return 0;
}

std::optional<Ratio> rate_of(const CounterLine& line, const Peers& peers) {
  const long double nanoseconds = cpu_time_of(line, peers);
  if (nanoseconds <= 0 || !line.unit.empty()) return std::nullopt;
  const auto per_second = static_cast<double>(line.value.value_or(0) * 1e9L / nanoseconds);
  if (line.attr.type == PERF_TYPE_HARDWARE && line.attr.config == PERF_COUNT_HW_CPU_CYCLES) {
    return Ratio{per_second / 1e9, "GHz"};
  }
  if (per_second >= 1e9) return Ratio{per_second / 1e9, "G/sec"};
  if (per_second >= 1e6) return Ratio{per_second / 1e6, "M/sec"};
  if (per_second >= 1e3) return Ratio{per_second / 1e3, "K/sec"};
  return Ratio{per_second, "/sec"};
}

}  // namespace

void add_ratios(CounterTable& table) {
  std::map<Scope, Peers> by_scope;
  for (const CounterLine& line : table.lines) {
    by_scope[line.scope].push_back(&line);
  }
  const auto wall_time = static_cast<long double>(table.interval.value_or(table.elapsed));
  for (CounterLine& line : table.lines) {
    if (!line.value) continue;
    if (line.is_clock()) {
      if (wall_time > 0) line.ratio = Ratio{static_cast<double>(*line.value / wall_time), "CPUs utilized"};
      continue;
    }
    line.ratio = ratio_of(line, by_scope[line.scope]);
    if (!line.ratio) line.ratio = rate_of(line, by_scope[line.scope]);
  }
}

}  // namespace scorch::counting
