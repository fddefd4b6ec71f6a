#include "perf/file/core_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "perf/file/hardware.h"
#include "perf/records/core_part.h"

namespace scorch::perfdata {
namespace {

/// The PMUs of a recording that each serve one kind of core.
class CorePmus {
 public:
  explicit CorePmus(const Features& features) : features_(features), kinds_(hardware_of(features).core_types) {
    for (const Hardware::CoreType& kind : kinds_) {
      names_.insert(kind.pmu);
    }
    // Older releases of perf list the kinds of core on Intel's processors only, and the oldest not at all.
    constexpr auto prefixes = std::to_array<std::string_view>(
        {"cpu_core", "cpu_atom", "cpu_lowpower", "armv7_", "armv8_", "armv9_", "apple_"});
    for (const auto& entry : features.pmu_names) {
      const auto starts_it = [&](std::string_view prefix) { return entry.second.starts_with(prefix); };
      if (std::ranges::any_of(prefixes, starts_it)) names_.insert(entry.second);
    }
  }

  /// Nothing if the event is not tied to a kind of core.
  std::optional<std::string> of(const records::Event& event) const {
    if (const auto part = records::stored_core_part(event.attr)) {
      return part->kind < kinds_.size() ? kinds_[part->kind].pmu : fmt::format("kind {}", part->kind);
    }
    const uint32_t extended = records::extended_type(event.attr);
    const auto named = features_.pmu_names.find(extended != 0 ? extended : event.attr.type);
    if (named == features_.pmu_names.end()) {
      if (extended == 0) return std::nullopt;
      return fmt::format("type {}", extended);
    }
    const bool is_one_of_several = names_.size() > 1 && names_.contains(named->second);
    if (!is_one_of_several && (extended == 0 || names_.size() == 1)) return std::nullopt;
    return named->second;
  }

 private:
  const Features& features_;
  std::vector<Hardware::CoreType> kinds_;
  std::set<std::string> names_;
};

/// Equal for the parts of one event.
std::string identity_across_cores(const records::Event& event, std::string_view pmu) {
  if (const std::optional<uint16_t> first = records::stored_first_part(event.attr))
    return fmt::format("noted {}", *first);

  const perf_event_attr attr = records::without_extended_type(event.attr);
  const std::string levels =
      fmt::format("{:d}{:d}{:d}", attr.exclude_user != 0, attr.exclude_kernel != 0, attr.exclude_host != 0);
  if (records::is_generic_hardware(attr)) return fmt::format("generic {} {} {}", levels, attr.type, attr.config);
  const std::string terms = records::name_on_all_cores(event.name, pmu);
  if (terms != event.name) return fmt::format("terms {} {}", levels, terms);
  return fmt::format("code {} {} {} {}", levels, attr.config, attr.config1, attr.config2);
}

/// Parts that the user gave different names keep them all: "big+little".
std::string name_of_sum(const CoreEvent& sum, const records::EventTable& events) {
  std::set<std::string> seen;
  std::string joined;
  for (const CoreEvent::Part& part : sum.parts) {
    const std::string name = records::name_on_all_cores(events[part.event].name, part.pmu);
    if (seen.insert(name).second) joined += (joined.empty() ? "" : "+") + name;
  }
  return joined;
}

}  // namespace

std::vector<CoreEvent> find_core_events(const Header& header) {
  const CorePmus pmus(header.features);
  std::vector<CoreEvent> found;
  // An event may have been asked for twice. Its nth use on each PMU then belongs to its nth sum.
  std::map<std::pair<std::string, std::string>, size_t> uses;
  std::map<std::pair<std::string, size_t>, size_t> places;
  for (uint32_t position = 0; position < header.events.size(); ++position) {
    const records::Event& event = header.events[EventId{position}];
    const std::optional<std::string> pmu = pmus.of(event);
    if (!pmu) continue;
    const std::string identity = identity_across_cores(event, *pmu);
    const auto [place, is_new] = places.try_emplace({identity, uses[{identity, *pmu}]++}, found.size());
    CoreEvent& sum = is_new ? found.emplace_back() : found[place->second];
    sum.parts.push_back({EventId{position}, *pmu});
    sum.is_sum = !is_new || records::stored_first_part(event.attr).has_value();
  }
  for (CoreEvent& sum : found) {
    if (sum.is_sum) sum.name = name_of_sum(sum, header.events);
  }
  return found;
}

}  // namespace scorch::perfdata
