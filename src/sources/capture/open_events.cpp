#include "sources/capture/open_events.h"

#include "perf/kernel/core_kinds.h"
#include "perf/kernel/open_event.h"
#include "perf/records/sample.h"

namespace scorch::capture {

records::EventTable OpenEvents::table() const {
  std::vector<records::Event> events;
  events.reserve(specs_.size() + 1);
  for (size_t index = 0; index < specs_.size(); ++index) {
    events.push_back(opened_event(specs_[index], kinds_[index]));
  }
  kernel::note_core_parts(specs_, events);
  events.push_back({.attr = sideband_spec_.attr, .name = sideband_spec_.name});
  for (const auto* descriptors : {&sampling_, &sideband_}) {
    for (const Descriptor& descriptor : *descriptors) {
      events[descriptor.event].ids.push_back(descriptor.id);
    }
  }
  return records::EventTable(std::move(events));
}

void OpenEvents::enable(const std::vector<Descriptor>& descriptors) {
  for (const Descriptor& descriptor : descriptors) {
    if (descriptor.waits_for_enable) kernel::enable_event(descriptor.file.get());
  }
}

/// The marks start last and stop first, so that all the time which they count was sampled.
void OpenEvents::enable_samples() const {
  enable(sampling_);
  enable(marks_);
}

void OpenEvents::disable() const {
  for (const auto* descriptors : {&marks_, &sampling_}) {
    for (const Descriptor& descriptor : *descriptors) {
      kernel::disable_event(descriptor.file.get());
    }
  }
}

OpenEvents::Totals OpenEvents::read_totals() const {
  Totals totals{.counts = std::vector<uint64_t>(specs_.size())};
  Nanoseconds cpu_time = 0;
  const std::vector<size_t> first_parts = kernel::first_parts(specs_);
  // Room for the largest group, with a value, an id and a lost count per member.
  ByteBuffer buffer((3 * specs_.size() + 3) * sizeof(uint64_t));
  const auto read_values = [&](const Descriptor& descriptor, uint64_t format) {
    return records::ReadValues(format, Bytes(buffer).first(read_some(descriptor.file.get(), buffer).value_or(0)));
  };
  for (const Descriptor& descriptor : sampling_) {
    const BpfRole role = bpf_role(descriptor.event);
    // What such an event counted is mostly not the target's.
    if (role.samples_whole_cpus) continue;
    const records::ReadValues values = read_values(descriptor, specs_[descriptor.event].attr.read_format);
    for (size_t index = 0; index < values.size(); ++index) {
      if (values[index].id != descriptor.id) continue;
      if (!role.uses_program()) totals.lost += values[index].lost;
      totals.counts[descriptor.event] += values[index].value;
    }
    if (first_parts[descriptor.event] == 0) cpu_time += values.time_running().value_or(0);
  }
  for (const Descriptor& mark : marks_) {
    if (mark.event == 0) cpu_time += read_values(mark, PERF_FORMAT_TOTAL_TIME_RUNNING).time_running().value_or(0);
  }
  if (first_follows_threads_) totals.cpu_time = cpu_time;

  if ((sideband_spec_.attr.read_format & PERF_FORMAT_LOST) == 0) return totals;
  totals.lost_sideband = 0;
  for (const Descriptor& descriptor : sideband_) {
    const records::ReadValues values = read_values(descriptor, sideband_spec_.attr.read_format);
    if (values.size() != 0) *totals.lost_sideband += values[0].lost;
  }
  return totals;
}

}  // namespace scorch::capture
