#include "perf/kernel/core_kinds.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "perf/records/core_part.h"

namespace scorch::kernel {

std::vector<size_t> first_parts(std::span<const EventSpec> events) {
  // An event may be asked for twice. Its nth use on each PMU then belongs to its nth sum.
  std::map<std::pair<std::string_view, std::string_view>, size_t> uses;
  std::map<std::pair<std::string_view, size_t>, size_t> firsts;
  std::vector<size_t> places;
  for (const EventSpec& event : events) {
    const bool has_parts = event.core_kind ? !event.common_name.empty() : event.one_of_several;
    const std::string_view name = event.core_kind ? event.common_name : event.name;
    size_t first = places.size();
    if (has_parts) first = firsts.try_emplace({name, uses[{name, event.pmu}]++}, first).first->second;
    places.push_back(first);
  }
  return places;
}

void note_core_parts(std::span<const EventSpec> specs, std::span<records::Event> events) {
  const std::vector<size_t> firsts = first_parts(specs);
  for (size_t index = 0; index < specs.size(); ++index) {
    const EventSpec& spec = specs[index];
    if (!spec.core_kind) continue;
    records::CorePart part{.kind = *spec.core_kind};
    if (!spec.common_name.empty()) part.first = static_cast<uint16_t>(firsts[index]);
    records::store_core_part(part, events[index].attr);
  }
}

bool takes_extended_type(const Pmu& core, const EventRoots& roots) {
  if (!roots.can_open || core.cpus.empty()) return true;
  perf_event_attr plain{};
  plain.type = PERF_TYPE_HARDWARE;
  plain.config = PERF_COUNT_HW_CPU_CYCLES;
  plain.disabled = 1;
  // With these, it takes the least privilege, and Apple's PMU has no objection.
  plain.exclude_kernel = 1;
  plain.exclude_hv = 1;
  plain.exclude_guest = 1;
  perf_event_attr extended = plain;
  extended.config |= uint64_t{core.type} << PERF_PMU_TYPE_SHIFT;
  // Where both fail, the cause is another, which opening the real event will tell.
  return roots.can_open(extended, core.cpus.front()) || !roots.can_open(plain, core.cpus.front());
}

bool needs_own_cpus(const EventSpec& event) {
  const perf_event_attr& attr = event.attr;
  const bool names_its_pmu =
      attr.type == PERF_TYPE_RAW || attr.type >= PERF_TYPE_MAX || records::extended_type(attr) != 0;
  return event.core_kind && !names_its_pmu;
}

void drop_unchosen_core_kinds(std::vector<EventSpec>& events, std::span<const int> cpus) {
  if (cpus.empty()) return;
  // An event that exists only on a kind of core outside `cpus` is kept, so that opening it tells the user why it fails.
  const auto is_needless = [&](const EventSpec& event) {
    return !event.common_name.empty() && !event.misses_core_kinds &&
           std::ranges::find_first_of(event.cpus, cpus) == event.cpus.end();
  };
  std::vector<EventSpec> kept;
  for (auto leader = events.begin(); leader != events.end();) {
    const auto end = std::ranges::find(leader + 1, events.end(), false, &EventSpec::follows_leader);
    if (!std::all_of(leader, end, is_needless)) kept.insert(kept.end(), leader, end);
    leader = end;
  }
  if (!kept.empty()) events = std::move(kept);
}

std::vector<std::string> missing_core_kinds_warnings(std::span<const EventSpec> events) {
  std::vector<std::string> warnings;
  for (const EventSpec& event : events) {
    if (!event.misses_core_kinds || event.common_name.empty()) continue;
    std::string warning = fmt::format(
        "not every kind of core has {}, so it misses what runs on the others. 'scorch list' shows the events of each.",
        event.common_name);
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
  }
  return warnings;
}

}  // namespace scorch::kernel
