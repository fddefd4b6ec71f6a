// What a recording says of itself, apart from its records.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/module.h"
#include "records/event.h"

namespace scorch::perfdata {

struct BuildIdEntry {
  std::string path;
  BuildId build_id;
  CpuLevel level = CpuLevel::user;
};

struct EventGroup {
  std::string name;
  uint32_t leader = 0;
  uint32_t members = 0;
};

/// Ties the clock of the samples to the wall clock.
struct ClockReference {
  int32_t clock_id = 0;
  Nanoseconds wall_time = 0;
  Timestamp clock_time = 0;
};

/// perf's feature sections. What a file lacks is empty.
struct Features {
  std::string hostname;
  std::string os_release;
  std::string version;
  /// As `uname -m` gives it.
  std::string machine;
  uint32_t cpus_available = 0;
  uint32_t cpus_online = 0;
  std::string cpu_description;
  std::string cpu_id;
  uint64_t total_memory_kb = 0;
  std::vector<std::string> command_line;
  std::vector<BuildIdEntry> build_ids;
  std::map<uint32_t, std::string> pmu_names;
  /// By PMU name, then by capability. The core PMU is "cpu".
  std::map<std::string, std::map<std::string, std::string>> pmu_capabilities;
  std::vector<EventGroup> groups;
  std::optional<ClockReference> clock;
  Timestamp first_sample_time = 0;
  Timestamp last_sample_time = 0;
  ByteBuffer tracing_data;

  Architecture architecture() const;
};

/// What only the recorder knows, for a report's account of its own health.
struct RecorderNotes {
  /// CPU time that the target used while it was recorded; 0 where that is not known.
  Nanoseconds target_cpu_time = 0;
  /// Samples whose stack memory was dropped to keep up.
  uint64_t shortened_stacks = 0;
  /// Bytes of stack copied per sample; 0 without DWARF unwinding.
  uint32_t stack_size = 0;
};

/// scorch's additions, after everything that perf reads.
struct Trailer {
  /// Written and read by `symbols`.
  ByteBuffer names;
  RecorderNotes notes;
};

struct Header {
  records::EventTable events;
  Features features;
  std::optional<Trailer> trailer;
};

}  // namespace scorch::perfdata
