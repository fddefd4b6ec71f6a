#include "perf/records/record.h"

#include <array>

namespace scorch::records {

std::string_view record_type_name(RecordType type) {
  static constexpr auto kernel_names = std::to_array<std::string_view>({
      "MMAP",
      "LOST",
      "COMM",
      "EXIT",
      "THROTTLE",
      "UNTHROTTLE",
      "FORK",
      "READ",
      "SAMPLE",
      "MMAP2",
      "AUX",
      "ITRACE_START",
      "LOST_SAMPLES",
      "SWITCH",
      "SWITCH_CPU_WIDE",
      "NAMESPACES",
      "KSYMBOL",
      "BPF_EVENT",
      "CGROUP",
      "TEXT_POKE",
      "AUX_OUTPUT_HW_ID",
      "CALLCHAIN_DEFERRED",
  });
  static constexpr auto user_names = std::to_array<std::string_view>({
      "ATTR",          "EVENT_TYPE",  "TRACING_DATA",   "BUILD_ID",      "FINISHED_ROUND",   "ID_INDEX",
      "AUXTRACE_INFO", "AUXTRACE",    "AUXTRACE_ERROR", "THREAD_MAP",    "CPU_MAP",          "STAT_CONFIG",
      "STAT",          "STAT_ROUND",  "EVENT_UPDATE",   "TIME_CONV",     "FEATURE",          "COMPRESSED",
      "FINISHED_INIT", "COMPRESSED2", "BPF_METADATA",   "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
  });
  static_assert(kernel_names.size() == raw(RecordType::callchain_deferred));
  static_assert(user_names.size() == raw(RecordType::schedstat_domain) - raw(RecordType::header_attr) + 1);

  if (!is_known(type)) return {};
  if (type < RecordType::header_attr) return kernel_names[raw(type) - raw(RecordType::mmap)];
  return user_names[raw(type) - raw(RecordType::header_attr)];
}

}  // namespace scorch::records
