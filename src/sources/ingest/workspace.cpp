#include "sources/ingest/workspace.h"

#include <sys/utsname.h>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "code/symbols/simpleperf_names.h"
#include "code/unwind/stack_assembler.h"

namespace scorch::ingest {
namespace {

struct Origin {
  bool same_machine = false;
  bool same_kernel = false;
};

Origin origin_of(const perfdata::Features& features) {
  utsname here{};
  if (uname(&here) != 0) return {};
  const bool same_machine = features.hostname == here.nodename && features.machine == here.machine;
  return {same_machine, same_machine && features.os_release == here.release};
}

size_t branch_capacity_of(const perfdata::Features& features) {
  constexpr size_t usual = unwind::StackAssembler::default_branch_capacity;
  for (const auto& [pmu, capabilities] : features.pmu_capabilities) {
    const auto branches = capabilities.find("branches");
    if (branches != capabilities.end()) return parse_integer<size_t>(branches->second).value_or(usual);
  }
  return usual;
}

std::shared_ptr<store::BinaryStore> store_for(const ReadOptions& options, const perfdata::Header& header,
                                              std::optional<Nanoseconds> recorded_at) {
  if (options.binaries) return options.binaries;
  const Origin origin = origin_of(header.features);
  // Without a reference, the clock is placed by the last sample, which came before the file's last write.
  const perfdata::Features& features = header.features;
  std::optional<Nanoseconds> wall_time_at_zero;
  if (recorded_at && features.last_sample_time != 0) wall_time_at_zero = *recorded_at - features.last_sample_time;
  if (features.clock && features.first_sample_time != 0)
    wall_time_at_zero = features.clock->wall_time - features.clock->clock_time;
  return std::make_shared<store::BinaryStore>(store::SearchOptions{.symfs = options.symfs,
                                                                   .same_machine = origin.same_machine,
                                                                   .same_kernel = origin.same_kernel,
                                                                   .recorded_at = recorded_at,
                                                                   .wall_time_at_zero = wall_time_at_zero,
                                                                   .first_sample_time = features.first_sample_time});
}

symbols::SampleClock sample_clock_of(const perfdata::Header& header) {
  symbols::SampleClock clock;
  for (const records::Event& event : header.events.all()) {
    if (event.attr.use_clockid == 0 || event.attr.clockid != CLOCK_MONOTONIC) clock.is_monotonic = false;
  }
  if (const auto& reference = header.features.clock) {
    clock.wall_time_at_zero = reference->wall_time - reference->clock_time;
  }
  return clock;
}

symbols::SymbolizerOptions naming_options(const ReadOptions& options, const perfdata::Header& header,
                                          const RuntimeNames& runtime_names) {
  return {.vmlinux = options.vmlinux,
          .kallsyms = options.kallsyms,
          .same_kernel = origin_of(header.features).same_kernel,
          .packed_names = header.trailer ? Bytes(header.trailer->names) : Bytes(),
          .clock = sample_clock_of(header),
          .simpleperf_names = symbols::SimpleperfNames::of(header.features),
          .runtime_names = &runtime_names};
}

/// The kernel's own entry has the path of whichever vmlinux the recorder found, if it found one.
bool is_the_kernel(const perfdata::BuildIdEntry& entry) {
  if (entry.level != CpuLevel::kernel) return false;
  return entry.path.starts_with("[kernel.") ||
         (entry.path.find("vmlinux") != std::string::npos && entry.path.find(".ko") == std::string::npos);
}

/// A runtime's function is known only from a stack. If an event of a metric has none, the native function is the only
/// place where the samples of all the metric's events meet.
bool has_metric_without_stacks(const perfdata::Header& header) {
  if (!header.trailer) return false;
  const auto lacks_stacks = [&](uint32_t place) {
    return place < header.events.size() && !unwind::has_stacks(header.events[EventId{place}].attr);
  };
  for (const records::Metric& metric : header.trailer->notes.metrics.list) {
    for (const std::vector<uint32_t>& places : metric.events) {
      if (std::ranges::any_of(places, lacks_stacks)) return true;
    }
  }
  return false;
}

/// A batch of records has too few chunks for more, and each thread's tables take memory.
unsigned usual_thread_count() {
  constexpr unsigned most = 32;
  return std::min(usable_cpu_count(), most);
}

}  // namespace

Workspace::Workspace(const ReadOptions& options, const perfdata::Header& header, std::optional<Nanoseconds> recorded_at)
    // A recording that was never finished does not say, and is most likely opened where it was made.
    : architecture(header.features.machine.empty() ? host_architecture : header.features.architecture()),
      branch_capacity(branch_capacity_of(header.features)),
      shows_native_stacks(options.shows_native_stacks || has_metric_without_stacks(header)),
      binaries(store_for(options, header, recorded_at)),
      symbolizer(*binaries, naming_options(options, header, runtime_names)),
      rules(*binaries),
      pool(options.threads != 0 ? options.threads : usual_thread_count()) {}

void learn_build_ids(process::Machine& machine, const perfdata::Header& header, size_t& known) {
  for (; known < header.features.build_ids.size(); ++known) {
    const perfdata::BuildIdEntry& entry = header.features.build_ids[known];
    if (entry.level == CpuLevel::guest_kernel || entry.level == CpuLevel::guest_user) continue;
    machine.add_build_id(is_the_kernel(entry) ? "[kernel.kallsyms]" : entry.path, entry.build_id);
  }
}

}  // namespace scorch::ingest
