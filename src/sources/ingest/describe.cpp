#include "sources/ingest/describe.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/file/hardware.h"
#include "sources/ingest/ibs_events.h"

namespace scorch::ingest {
namespace {

void describe_machine_and_times(const perfdata::Header& header, std::span<const Counts> counts,
                                profile::Profile& profile) {
  const perfdata::Features& features = header.features;
  profile::Metadata& metadata = profile.metadata;
  metadata = {.hostname = features.hostname,
              .os_release = features.os_release,
              .cpu_description = features.cpu_description,
              .architecture = features.architecture(),
              .command_line = features.command_line,
              .first_sample = UINT64_MAX,
              .cache_line_bytes = perfdata::cache_line_bytes(features)};
  for (const Counts& part : counts) {
    metadata.first_sample = std::min(metadata.first_sample, part.first_sample);
    metadata.last_sample = std::max(metadata.last_sample, part.last_sample);
  }
  metadata.first_sample = std::min(metadata.first_sample, metadata.last_sample);
  if (features.clock)
    metadata.wall_time = features.clock->wall_time + metadata.first_sample - features.clock->clock_time;

  if (header.trailer) {
    const perfdata::RecorderNotes& notes = header.trailer->notes;
    profile.health.shortened_stacks = notes.shortened_stacks;
    profile.health.stack_size = notes.stack_size;
    profile.health.used_bpf = notes.used_bpf;
    profile.health.target_cpu_time = notes.target_cpu_time;
  }
}

/// The kernel takes these samples in the code that causes them, and not in a later interrupt.
bool is_raised_in_place(const records::Event& event) {
  return event.attr.type == PERF_TYPE_TRACEPOINT || records::is_of_heap(event.kind()) ||
         (event.attr.type == PERF_TYPE_SOFTWARE && event.kind() == records::EventKind::occurrences);
}

std::string levels_of(const perf_event_attr& attr) {
  std::string levels;
  if (attr.exclude_kernel != 0 && attr.exclude_user == 0) levels += 'u';
  if (attr.exclude_user != 0 && attr.exclude_kernel == 0) levels += 'k';
  if (attr.exclude_host != 0) levels += 'G';
  return levels;
}

/// A PMU's number changes from boot to boot, so it goes by its name. So does a tracepoint's `config`, which leaves
/// nothing to go by.
std::string encoding_of(const perf_event_attr& attr, const perfdata::Features& features) {
  if (attr.type != PERF_TYPE_RAW && attr.type < PERF_TYPE_MAX) return {};
  const auto pmu = features.pmu_names.find(attr.type);
  if (pmu == features.pmu_names.end() || pmu->second.ends_with("probe")) return {};
  return fmt::format("{}/{:#x},{:#x},{:#x}/{}", pmu->second, attr.config, attr.config1, attr.config2, levels_of(attr));
}

profile::Sampling sampling_of(const perf_event_attr& attr) {
  // On a hybrid machine, the upper half of `config` numbers a kind of core.
  const uint64_t counter = attr.config & UINT32_MAX;
  return {.frequency = attr.freq != 0 ? attr.sample_freq : 0,
          .period = attr.freq != 0 ? 0 : attr.sample_period,
          .counts_cycles = attr.type == PERF_TYPE_HARDWARE &&
                           (counter == PERF_COUNT_HW_CPU_CYCLES || counter == PERF_COUNT_HW_REF_CPU_CYCLES),
          .is_inherited = attr.inherit != 0,
          .excludes_user = attr.exclude_user != 0,
          .excludes_kernel = attr.exclude_kernel != 0,
          .frame_pointer_stacks = unwind::has_frame_pointer_stacks(attr)};
}

void describe_events(const perfdata::Header& header, std::span<const profile::Event> made,
                     std::span<const Counts> counts, profile::Profile& profile) {
  const IbsEvents ibs(header);
  for (const records::Event& event : header.events.all()) {
    profile.events.add({.name = event.name,
                        .kind = event.kind(),
                        .unit = records::unit_of(event.kind()),
                        .standard_name = records::has_wait_notes(event) || is_of_heap(event.kind())
                                             ? event.name
                                             : standard_name(event.attr),
                        .encoding = encoding_of(event.attr, header.features),
                        .is_timed = ibs.is_ibs(event.attr) || (event.attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE) != 0,
                        .precise = event.attr.precise_ip > 0 || is_raised_in_place(event) || ibs.is_ibs(event.attr),
                        .has_stacks = unwind::has_stacks(event.attr),
                        .sampling = sampling_of(event.attr)});
    profile.health.frame_pointer_stacks |= unwind::has_frame_pointer_stacks(event.attr);
    if (unwind::has_raw_stacks(event.attr)) profile.health.stack_size = event.attr.sample_stack_user;
  }
  for (const perfdata::EventGroup& group : header.features.groups) {
    for (size_t place = group.leader; place < std::min(size_t{group.leader} + group.members, profile.events.size());
         ++place) {
      profile.events[static_cast<EventId>(place)].group = group.leader;
    }
  }
  for (const profile::Event& event : made) {
    profile.events.add(event);
  }
  for (const Counts& part : counts) {
    for (const EventId id : part.events.ids()) {
      profile.events[id].filtered_out += part.events[id].filtered_out;
      profile.events[id].has_stacks |= part.events[id].has_stacks;
      if (const uint64_t charges = part.events[id].charges; charges != 0) {
        profile.events[id].largest_cluster =
            static_cast<uint32_t>(std::min<uint64_t>(part.events[id].charged_samples / charges, UINT32_MAX));
      }
    }
  }
}

}  // namespace

std::string standard_name(const perf_event_attr& attr) {
  const bool is_generic =
      attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_HW_CACHE;
  // What a BPF program writes to its output event could be anything.
  const bool is_output = attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_BPF_OUTPUT;
  if (!is_generic || is_output || attr.config >> 32 != 0) return {};

  const std::string name = records::default_event_name(attr);
  return name.substr(0, name.find(':')) + ':' + levels_of(attr);
}

void describe_recording(const perfdata::Header& header, std::span<const profile::Event> made,
                        std::span<const Counts> counts, profile::Profile& profile) {
  describe_machine_and_times(header, counts, profile);
  describe_events(header, made, counts, profile);
}

}  // namespace scorch::ingest
