#include "sources/capture/host_features.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "code/store/running_system.h"
#include "perf/file/hardware.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/event_clock.h"
#include "perf/kernel/event_roots.h"
#include "perf/kernel/kernel_files.h"
#include "perf/kernel/pmu_catalog.h"
#include "perf/kernel/ring.h"
#include "perf/kernel/tracing_data.h"

namespace scorch::capture {
namespace {

/// The whole file has a paragraph per CPU, and takes long on a large machine.
std::string start_of_cpuinfo() {
  std::array<uint8_t, 1024> block{};
  const auto file = open_file("/proc/cpuinfo", O_RDONLY);
  const size_t size = file ? read_some(file->get(), block).value_or(0) : 0;
  return std::string(as_text(Bytes(block).first(size)));
}

void describe_pmus(perfdata::Features& features) {
  const kernel::PmuCatalog catalog(kernel::system_event_roots().sysfs);
  std::vector<perfdata::Hardware::CoreType> core_types;
  for (const kernel::Pmu& pmu : catalog.all()) {
    features.pmu_names[pmu.type] = pmu.name;
    if (pmu.core_kind) core_types.push_back({pmu.name, kernel::read_attribute(pmu.folder + "/cpus").value_or("")});
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(pmu.folder + "/caps", absent)) {
      if (const auto value = read_file(entry.path())) {
        features.pmu_capabilities[pmu.name][entry.path().filename()] = trimmed(*value);
      }
    }
  }
  if (!core_types.empty()) perfdata::set_core_types(core_types, features);
}

std::vector<perfdata::EventGroup> groups_of(std::span<const kernel::EventSpec> specs) {
  std::vector<perfdata::EventGroup> groups;
  for (uint32_t index = 1; index < specs.size(); ++index) {
    if (!specs[index].follows_leader) continue;
    if (!specs[index - 1].follows_leader) groups.push_back({.name = "{anon_group}", .leader = index - 1, .members = 1});
    if (!groups.empty()) ++groups.back().members;
  }
  return groups;
}

}  // namespace

void describe_cpu(std::string_view cpuinfo, perfdata::Features& features) {
  std::map<std::string_view, std::string_view> fields;
  for (const std::string_view line : split(cpuinfo, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos)
      fields.emplace(trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
  }
  features.cpu_description = fields["model name"];
  if (!fields.contains("vendor_id")) return;
  features.cpu_id =
      fmt::format("{},{},{},{}", fields["vendor_id"], fields["cpu family"], fields["model"], fields["stepping"]);
}

Result<perfdata::Features> host_features(std::span<const kernel::EventSpec> specs,
                                         std::vector<std::string> command_line) {
  perfdata::Features features;
  utsname system{};
  uname(&system);
  features.hostname = system.nodename;
  features.os_release = system.release;
  features.machine = system.machine;
  features.version = "scorch " SCORCH_VERSION;
  features.command_line = std::move(command_line);

  const std::vector<int> online = kernel::online_cpus();
  features.cpus_online = static_cast<uint32_t>(online.size());
  features.cpus_available = static_cast<uint32_t>(std::max<long>(sysconf(_SC_NPROCESSORS_CONF), online.back() + 1));
  features.total_memory_kb = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * kernel::page_size() / 1024;
  describe_cpu(start_of_cpuinfo(), features);
  describe_pmus(features);

  if (const BuildId kernel_id = store::running_kernel_build_id(); !kernel_id.empty()) {
    features.build_ids.push_back({.path = "[kernel.kallsyms]", .build_id = kernel_id, .level = CpuLevel::kernel});
  }
  features.groups = groups_of(specs);
  features.clock = {
      .clock_id = kernel::event_clock, .wall_time = read_clock(CLOCK_REALTIME), .clock_time = kernel::event_time_now()};
  SCORCH_ASSIGN(features.tracing_data, kernel::tracing_data(specs));
  return features;
}

}  // namespace scorch::capture
