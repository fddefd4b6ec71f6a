#include "perf/metrics/plan.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_groups.h"
#include "perf/metrics/binding.h"

namespace scorch::metrics {
namespace {

using kernel::EventSpec;
using Names = std::vector<std::string>;

bool takes_counter(const EventSpec& event) {
  return kernel::is_hardware(event.attr) && !event.is_uncore;
}

Names joined(Names names, const Names& more) {
  for (const std::string& name : more) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

struct Group {
  Core* core = nullptr;
  /// As formulas spell them.
  Names events;
  /// The places of each of them among all events, once the groups are final.
  std::map<std::string, std::vector<uint32_t>> places;
};

/// Where a metric's events went: most metrics have one part, and each event that joins no group is a part of its own.
struct Part {
  Names events;
  size_t group = 0;
  bool takes_counters = false;
};

class Planner {
 public:
  Planner(std::span<const EventSpec> own_events, std::span<const int> cpus, const kernel::EventRoots& roots,
          bool counting)
      : all_events_(own_events.begin(), own_events.end()),
        own_count_(own_events.size()),
        cpus_(cpus),
        roots_(roots),
        counting_(counting) {}

  Result<> plan(std::span<const ChosenMetric> metrics, Plan& plan) && {
    // The largest go first, so that the small ones find their events in a group already.
    std::map<const ChosenMetric*, std::vector<Part>> parts;
    std::vector<const ChosenMetric*> order;
    for (const ChosenMetric& metric : metrics) {
      if (is_on_chosen_cpus(metric)) order.push_back(&metric);
    }
    std::ranges::stable_sort(order, std::greater(), [](const ChosenMetric* it) { return it->formula.events().size(); });
    for (const ChosenMetric* metric : order) {
      parts[metric] = place(*metric);
    }
    for (Group& group : groups_) {
      lay_out(group);
    }
    for (const auto& [metric, own_parts] : parts) {
      SCORCH_ASSIGN(records::Metric bound, bind_metric(*metric, placed(own_parts)));
      plan.metrics.list.push_back(std::move(bound));
    }
    for (size_t place = own_count_; place < all_events_.size(); ++place) {
      plan.events.push_back(all_events_[place]);
      plan.metrics.added_events.push_back(static_cast<uint32_t>(place));
    }
    plan.metrics.take_turns = do_groups_take_turns();
    return {};
  }

 private:
  bool is_on_chosen_cpus(const ChosenMetric& metric) const {
    return std::ranges::all_of(metric.formula.events(), [&](const std::string& name) {
      return std::ranges::any_of(*metric.core->events_of(name), [&](const EventSpec& event) {
        return cpus_.empty() || !event.core_kind || std::ranges::find_first_of(event.cpus, cpus_) != event.cpus.end();
      });
    });
  }

  /// One group, or one for each kind of core or instance of an uncore PMU.
  static std::vector<EventSpec> specs_of(Core& core, const Names& names) {
    std::vector<EventSpec> found;
    for (const std::string& name : names) {
      std::ranges::copy(*core.events_of(name), std::back_inserter(found));
    }
    if (std::ranges::none_of(found, takes_counter)) return found;
    std::stable_partition(found.begin(), found.end(), takes_counter);
    std::vector<EventSpec> grouped;
    for (kernel::GroupMember& member : kernel::group_by_pmu(found)) {
      grouped.push_back(std::move(member.event));
    }
    kernel::lead_topdown_metrics(grouped);
    return grouped;
  }

  bool accepts(std::span<const EventSpec> group) const {
    return roots_.accepts_group ? roots_.accepts_group(group) : group.size() <= kernel::counters_of_any_pmu;
  }

  /// The user's pinned events never give up their counters. One that cannot join the group is of another PMU.
  std::vector<EventSpec> beside_pinned_events(std::vector<EventSpec> group) const {
    for (EventSpec own : std::span(all_events_).first(own_count_)) {
      if (!own.attr.pinned || !takes_counter(own) || own.core_kind != group.front().core_kind) continue;
      own.attr.pinned = 0;
      if (accepts(std::vector{group.front(), own})) group.push_back(std::move(own));
    }
    return group;
  }

  bool fits(Core& core, const Names& names) const {
    const std::vector<EventSpec> specs = specs_of(core, names);
    for (auto first = specs.begin(); first != specs.end();) {
      const auto end = std::find_if(first + 1, specs.end(), [](const EventSpec& it) { return !it.follows_leader; });
      if (!accepts(beside_pinned_events({first, end}))) return false;
      first = end;
    }
    return true;
  }

  std::vector<Part> place(const ChosenMetric& metric) {
    Core& core = *metric.core;
    const auto is_of = [&](const std::string& name, const auto& test) { return test(core.events_of(name)->front()); };
    const auto is_software = [](const EventSpec& event) {
      return !kernel::is_hardware(event.attr) && !event.is_elapsed_time;
    };
    const Names& names = metric.formula.events();
    const bool has_group = std::ranges::any_of(names, [&](const auto& name) { return is_of(name, takes_counter); });

    Names grouped;
    std::vector<Part> alone;
    for (const std::string& name : names) {
      if (is_of(name, takes_counter) || (has_group && is_of(name, is_software))) {
        grouped.push_back(name);
      } else {
        alone.push_back({.events = {name}, .group = place_alone(core, name)});
      }
    }
    std::vector<Part> parts;
    for (const Names& events : in_parts_that_fit(core, grouped)) {
      parts.push_back({events, place_together(core, events), true});
    }
    std::ranges::move(alone, std::back_inserter(parts));
    return parts;
  }

  std::vector<Names> in_parts_that_fit(Core& core, const Names& events) const {
    if (events.empty()) return {};
    if (fits(core, events)) return {events};
    Names start;
    if (!counting_ && core.events_of(std::string(yardstick))) start.emplace_back(yardstick);
    std::vector<Names> parts;
    for (const std::string& event : events) {
      const auto has_room = [&](const Names& part) { return fits(core, joined(part, {event})); };
      auto part = std::ranges::find_if(parts, has_room);
      if (part == parts.end()) part = parts.insert(part, start);
      *part = joined(*part, {event});
    }
    return parts;
  }

  size_t place_alone(Core& core, const std::string& event) {
    for (size_t index = 0; index < groups_.size(); ++index) {
      if (groups_[index].events == Names{event}) return index;
    }
    groups_.push_back({&core, {event}});
    return groups_.size() - 1;
  }

  /// Takes the group that lacks the fewest of the events.
  size_t place_together(Core& core, const Names& events) {
    std::optional<size_t> best;
    size_t fewest = events.size() + 1;
    for (const size_t index : hardware_groups_) {
      const Group& group = groups_[index];
      const Names both = joined(group.events, events);
      const size_t added = both.size() - group.events.size();
      if (group.core != &core || added >= fewest || (added > 0 && !fits(core, both))) continue;
      best = index;
      fewest = added;
    }
    if (!best) {
      best = hardware_groups_.emplace_back(groups_.size());
      groups_.push_back({&core});
    }
    groups_[*best].events = joined(groups_[*best].events, events);
    return *best;
  }

  /// An event of -e that a formula can use as it is, because it never takes turns.
  std::optional<uint32_t> own_event_like(const EventSpec& event) const {
    for (uint32_t place = 0; place < own_count_ && !takes_counter(event); ++place) {
      const EventSpec& own = all_events_[place];
      const bool is_in_group = own.follows_leader || (place + 1 < own_count_ && all_events_[place + 1].follows_leader);
      const bool is_same = own.name == event.name || std::memcmp(&own.attr, &event.attr, sizeof own.attr) == 0;
      if (!is_in_group && is_same && own.filter.empty() && own.pmu == event.pmu &&
          own.is_elapsed_time == event.is_elapsed_time)
        return place;
    }
    return std::nullopt;
  }

  void lay_out(Group& group) {
    std::vector<EventSpec> specs = specs_of(*group.core, group.events);
    kernel::drop_unchosen_core_kinds(specs, cpus_);
    const bool stands_alone = std::ranges::none_of(specs, takes_counter);
    for (EventSpec& spec : specs) {
      const std::optional<uint32_t> own = stands_alone ? own_event_like(spec) : std::nullopt;
      for (const std::string& name : group.events) {
        if (std::ranges::count(*group.core->events_of(name), spec.name, &EventSpec::name) == 0) continue;
        group.places[name].push_back(own.value_or(all_events_.size()));
      }
      if (own) continue;
      // In a recording, --event must be able to tell them apart.
      const auto is_namesake = [&](const EventSpec& other) {
        return other.pmu == spec.pmu && other.name.substr(0, other.name.rfind('#')) == spec.name;
      };
      const auto namesakes = std::ranges::count_if(all_events_, is_namesake);
      if (!counting_ && namesakes > 0) spec.name += fmt::format("#{}", namesakes + 1);
      all_events_.push_back(std::move(spec));
    }
  }

  std::vector<PlacedPart> placed(std::span<const Part> parts) const {
    std::vector<PlacedPart> all;
    for (const Part& part : parts) {
      PlacedPart& own = all.emplace_back();
      for (const std::string& event : part.events) {
        own.places[event] = groups_[part.group].places.at(event);
      }
      own.needs_yardstick =
          !counting_ && all.size() > 1 && part.takes_counters && own.places.contains(std::string(yardstick));
    }
    return all;
  }

  bool do_groups_take_turns() const {
    std::set<const Core*> cores;
    const auto is_first_of_its_core = [&](size_t group) { return cores.insert(groups_[group].core).second; };
    const auto competes = [](const EventSpec& event) { return takes_counter(event) && !event.attr.pinned; };
    return !std::ranges::all_of(hardware_groups_, is_first_of_its_core) ||
           (!hardware_groups_.empty() && std::ranges::any_of(std::span(all_events_).first(own_count_), competes));
  }

  std::vector<EventSpec> all_events_;
  size_t own_count_;
  std::span<const int> cpus_;
  const kernel::EventRoots& roots_;
  bool counting_;
  std::vector<Group> groups_;
  std::vector<size_t> hardware_groups_;
};

}  // namespace

Result<Plan> plan_metrics(const Request& request, Conditions conditions, std::span<const EventSpec> own_events,
                          std::span<const int> cpus, const kernel::EventRoots& roots) {
  if (request.empty()) return Plan();
  SCORCH_ASSIGN(std::vector<Core> cores, Core::all_of(roots));
  Core all_kinds(roots);
  // Where there is one kind of core, the user's formulas share its groups and may name its family's events.
  Core& any_core = cores.size() == 1 ? cores.front() : all_kinds;
  SCORCH_ASSIGN(Choice choice, choose_metrics(request, conditions, cores, any_core));

  Plan plan{.missing = std::move(choice.missing), .warnings = std::move(choice.warnings)};
  SCORCH_TRY(Planner(own_events, cpus, roots, conditions.counting).plan(choice.metrics, plan));
  return plan;
}

}  // namespace scorch::metrics
