// What a recording says of itself, apart from its records.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/module.h"
#include "perf/records/event.h"
#include "perf/records/metric.h"

namespace scorch::perfdata {

/// The bit of a feature section. Files also hold numbers that have no name here.
enum class Feature : uint32_t {
  tracing_data = 1,
  build_id,
  hostname,
  os_release,
  version,
  arch,
  cpu_count,
  cpu_description,
  cpu_id,
  total_memory,
  command_line,
  event_description,
  cpu_topology,
  numa_topology,
  branch_stack,
  pmu_mappings,
  group_description,
  auxtrace,
  stat,
  cache,
  sample_time,
  memory_topology,
  clock_id,
  directory_format,
  bpf_program_info,
  bpf_btf,
  compressed,
  cpu_pmu_capabilities,
  clock_data,
  hybrid_topology,
  pmu_capabilities,
  cpu_domain_info,
  elf_machine,
  cache_line_size,
  memory_ranges,
  boot_id,
};

struct BuildIdEntry {
  std::string path;
  BuildId build_id;
  CpuLevel level = CpuLevel::user;
  /// The virtual machine that the file belongs to; -1 for the host.
  Pid machine = -1;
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

  /// Every section as the file held it. A `Writer` copies those that the fields above do not stand for.
  std::map<Feature, ByteBuffer> sections;
  /// Whether integers in `sections`, and in the raw data and stack memory of samples, are in the other byte order.
  bool byte_swapped = false;

  Architecture architecture() const;
};

/// Why recording ended. These numbers are stored in recordings. Never change or reuse one.
enum class EndCause : uint8_t {
  unknown = 0,
  target_ended = 1,
  duration = 2,
  signal = 3,
  rotation = 4,
  max_size = 5,
  file_size_limit = 6,
  disk_full = 7,
  write_error = 8,
};

/// For a write that failed with this `errno`.
EndCause end_cause_of_write_error(int system_code);
/// The warning that a recording was stopped before its user meant it to end. Nothing for the other causes.
std::optional<std::string> early_end_warning(EndCause cause);

/// What only the recorder knows, for a report's account of its own health.
struct RecorderNotes {
  /// CPU time that the target used while it was recorded; 0 where that is not known.
  Nanoseconds target_cpu_time = 0;
  /// Samples whose stack memory was dropped to keep up.
  uint64_t shortened_stacks = 0;
  /// The most bytes of stack that were copied for a sample; 0 without DWARF unwinding.
  uint32_t stack_size = 0;
  EndCause end_cause = EndCause::unknown;
  /// Sentences that every reader shows as warnings, such as that a setuid program could not be sampled.
  std::vector<std::string> advice;
  /// Whether a BPF program ran on the samples.
  bool used_bpf = false;
  records::Metrics metrics;
};

/// scorch's additions, which perf passes over.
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
