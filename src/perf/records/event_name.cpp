#include <linux/hw_breakpoint.h>

#include <array>

#include "base/result.h"
#include "perf/records/event.h"

namespace scorch::records {
namespace {

std::string hardware_name(uint64_t config) {
  static constexpr auto names = std::to_array<const char*>(
      {"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses", "bus-cycles",
       "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"});
  // On hybrid machines the upper half names the PMU.
  const auto index = static_cast<uint32_t>(config);
  return index < names.size() ? names[index] : "unknown-hardware";
}

std::string software_name(uint64_t config) {
  static constexpr auto names = std::to_array<const char*>(
      {"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults", "major-faults",
       "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches"});
  return config < names.size() ? names[config] : "unknown-software";
}

std::string cache_name(uint64_t config) {
  static constexpr std::array caches{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
  static constexpr std::array accesses{"loads", "stores", "prefetches"};
  static constexpr std::array misses{"load-misses", "store-misses", "prefetch-misses"};
  const size_t cache = config & 0xff;
  const size_t operation = (config >> 8) & 0xff;
  const size_t result = (config >> 16) & 0xff;
  if (cache >= caches.size()) return "unknown-ext-hardware-cache-type";
  if (operation >= accesses.size()) return "unknown-ext-hardware-cache-op";
  if (result > PERF_COUNT_HW_CACHE_RESULT_MISS) return "unknown-ext-hardware-cache-result";
  const bool is_miss = result == PERF_COUNT_HW_CACHE_RESULT_MISS;
  return fmt::format("{}-{}", caches[cache], is_miss ? misses[operation] : accesses[operation]);
}

std::string breakpoint_name(const perf_event_attr& attr) {
  std::string name = fmt::format("mem:{:#x}:", attr.bp_addr);
  if (attr.bp_type & HW_BREAKPOINT_R) name += 'r';
  if (attr.bp_type & HW_BREAKPOINT_W) name += 'w';
  if (attr.bp_type & HW_BREAKPOINT_X) name += 'x';
  return name;
}

std::string modifier_suffix(const perf_event_attr& attr) {
  std::string letters;
  const bool limits_levels = attr.exclude_kernel || attr.exclude_user || attr.exclude_hv;
  if (limits_levels) {
    if (!attr.exclude_kernel) letters += 'k';
    if (!attr.exclude_user) letters += 'u';
    if (!attr.exclude_hv) letters += 'h';
  }
  letters.append(attr.precise_ip, 'p');
  // An odd rule, but it is the one by which perf prints "cycles:HG" and "cycles:uH".
  const bool has_modifiers = limits_levels || attr.precise_ip != 0;
  if (attr.exclude_host || (attr.exclude_guest != 0) == has_modifiers) {
    if (!attr.exclude_host) letters += 'H';
    if (!attr.exclude_guest) letters += 'G';
  }
  return letters.empty() ? letters : ":" + letters;
}

}  // namespace

std::string default_event_name(const perf_event_attr& attr) {
  switch (attr.type) {
    case PERF_TYPE_HARDWARE:
      return hardware_name(attr.config) + modifier_suffix(attr);
    case PERF_TYPE_SOFTWARE:
      return software_name(attr.config) + modifier_suffix(attr);
    case PERF_TYPE_HW_CACHE:
      return cache_name(attr.config) + modifier_suffix(attr);
    case PERF_TYPE_RAW:
      return fmt::format("raw {:#x}", attr.config) + modifier_suffix(attr);
    case PERF_TYPE_BREAKPOINT:
      return breakpoint_name(attr) + modifier_suffix(attr);
    case PERF_TYPE_TRACEPOINT:
      return "unknown tracepoint";
    default:
      return fmt::format("unknown attr type: {}", attr.type);
  }
}

}  // namespace scorch::records
