#include "perf/kernel/event_resolver.h"

#include <algorithm>

#include "base/text.h"
#include "perf/kernel/breakpoint_event.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_groups.h"
#include "perf/kernel/generic_events.h"
#include "perf/kernel/kernel_files.h"
#include "perf/kernel/probe.h"
#include "perf/kernel/spelling.h"
#include "perf/kernel/tracepoints.h"
#include "perf/kernel/vendor_events.h"
#include "perf/records/core_part.h"

namespace scorch::kernel {
namespace {

using Events = EventResolver::Events;

Result<Events> with_common_terms(Events events, std::span<const EventTerm> terms) {
  for (EventSpec& event : events) {
    SCORCH_TRY(apply_common_terms(terms, event));
  }
  return events;
}

/// Encodes the same terms for several PMUs. Those that do not know them are left out, unless none does.
Result<Events> encode_for_each(std::span<const Pmu* const> pmus, std::span<const EventTerm> terms) {
  Events events;
  std::optional<Error> first_error;
  for (const Pmu* pmu : pmus) {
    Result<EventSpec> event = encode_pmu_event(*pmu, terms);
    if (!event && event.error().is_usage) return Failure(event.error());
    if (!event && !first_error) first_error = event.error();
    if (event) events.push_back(std::move(*event));
  }
  if (events.empty() && first_error) return Failure(*first_error);
  return events;
}

/// Each kind of core gets a name of its own, as in perf, which also reads these recordings.
void name_by_core(Events& events, std::string_view terms, std::string_view modifiers) {
  for (EventSpec& event : events) {
    if (event.name.empty()) event.name = fmt::format("{}/{}/{}", event.pmu, terms, modifiers);
  }
}

EventSpec elapsed_time_event() {
  EventSpec event{.unit = "ns", .levels_given = true, .is_elapsed_time = true};
  event.attr.type = PERF_TYPE_SOFTWARE;
  event.attr.config = PERF_COUNT_SW_DUMMY;
  event.attr.exclude_kernel = 1;
  event.attr.exclude_hv = 1;
  return event;
}

std::string name_and_terms(const EventText& text) {
  return text.terms.value_or("").empty() ? std::string(text.name) : fmt::format("{},{}", text.name, *text.terms);
}

}  // namespace

const PmuCatalog& EventResolver::catalog() {
  if (!catalog_) catalog_.emplace(roots_.sysfs);
  return *catalog_;
}

Result<Events> EventResolver::resolve(const EventText& text) {
  SCORCH_ASSIGN(const std::vector<EventTerm> terms, parse_event_terms(text.terms.value_or("")));
  SCORCH_ASSIGN(Events events, look_up(text, terms));
  for (EventSpec& event : events) {
    event.attr.size = sizeof event.attr;
    if (event.name.empty()) event.name = text.whole;
  }
  for (EventSpec& event : events) {
    event.one_of_several = !event.pmu.empty() && std::ranges::count(events, event.name, &EventSpec::name) > 1;
    event.is_topdown_metric = is_topdown(event);
  }
  fit_to_core_kinds(text, events);
  return events;
}

bool EventResolver::is_topdown(const EventSpec& event) {
  if (event.attr.type != PERF_TYPE_RAW) return false;
  const std::vector<const Pmu*> cores = catalog().cores();
  return std::ranges::any_of(cores, [&](const Pmu* core) { return is_topdown_metric(event, *core); });
}

void EventResolver::fit_to_core_kinds(const EventText& text, Events& events) {
  const auto is_part = [](const EventSpec& event) { return event.core_kind.has_value(); };
  const auto parts = static_cast<size_t>(std::ranges::count_if(events, is_part));
  if (parts == 0) return;
  const std::vector<const Pmu*> cores = catalog().cores();
  const bool names_one_kind = text.terms && catalog().matching(text.name).size() == 1;
  for (EventSpec& event : events) {
    if (!is_part(event)) continue;
    if (!names_one_kind) {
      event.common_name = text.whole;
      event.misses_core_kinds = parts < cores.size();
    }
    if (records::extended_type(event.attr) == 0) continue;
    if (!takes_extended_type_) takes_extended_type_ = takes_extended_type(*cores.front(), roots_);
    // Without it, the kernel gives the event to the PMU of the CPU that it is opened on.
    if (!*takes_extended_type_) event.attr = records::without_extended_type(event.attr);
  }
}

Result<Events> EventResolver::look_up(const EventText& text, Terms terms) {
  if (is_breakpoint_text(text.name)) {
    SCORCH_ASSIGN(EventSpec event, parse_breakpoint(text.name));
    return with_common_terms({std::move(event)}, terms);
  }
  if (is_probe_text(text.name)) {
    SCORCH_ASSIGN(EventSpec event, probe_event(text.name, roots_));
    return Events{std::move(event)};
  }
  if (lower_case(text.name) == elapsed_time_name) return Events{elapsed_time_event()};
  for (const auto source : {&EventResolver::pmu_with_terms, &EventResolver::generic_or_raw, &EventResolver::pmu_alias,
                            &EventResolver::tracepoints, &EventResolver::vendor_name}) {
    Result<Events> events = (this->*source)(text, terms);
    if (!events || !events->empty()) return events;
  }
  return unknown(text);
}

Result<Events> EventResolver::pmu_with_terms(const EventText& text, Terms terms) {
  if (!text.terms) return Events();
  const std::vector<const Pmu*> pmus = catalog().matching(text.name);
  SCORCH_ASSIGN(Events events, encode_for_each(pmus, terms));
  if (pmus.size() > 1 && pmus[0]->is_core) name_by_core(events, text.terms.value_or(""), text.modifiers);
  return events;
}

Result<Events> EventResolver::generic_or_raw(const EventText& text, Terms terms) {
  EventSpec event;
  if (const std::optional<GenericEvent> generic = find_generic_event(text.name)) {
    event.attr.type = generic->type;
    event.attr.config = generic->config;
  } else if (const std::optional<uint64_t> code = parse_raw_event(text.name)) {
    event.attr.type = PERF_TYPE_RAW;
    event.attr.config = *code;
  } else {
    return Events();
  }
  if (event.attr.type == PERF_TYPE_SOFTWARE || catalog().cores().size() < 2) return with_common_terms({event}, terms);

  Events events;
  for (const Pmu* core : catalog().cores()) {
    EventSpec& own = events.emplace_back(core->blank_event());
    own.attr.config = event.attr.config;
    if (event.attr.type == PERF_TYPE_RAW) continue;
    own.attr.type = event.attr.type;
    own.attr.config |= uint64_t{core->type} << PERF_PMU_TYPE_SHIFT;
  }
  name_by_core(events, name_and_terms(text), text.modifiers);
  return with_common_terms(std::move(events), terms);
}

Result<Events> EventResolver::pmu_alias(const EventText& text, Terms terms) {
  std::vector<const Pmu*> pmus;
  for (const Pmu& pmu : catalog().all()) {
    if (pmu.find_alias(text.name)) pmus.push_back(&pmu);
  }
  std::vector<EventTerm> all_terms{{.key = "event", .value = std::string(text.name)}};
  all_terms.insert(all_terms.end(), terms.begin(), terms.end());
  SCORCH_ASSIGN(Events events, encode_for_each(pmus, all_terms));
  if (pmus.size() > 1 && pmus[0]->is_core) name_by_core(events, name_and_terms(text), text.modifiers);
  return events;
}

Result<Events> EventResolver::tracepoints(const EventText& text, Terms terms) {
  const std::vector<std::string_view> parts = split(text.name, ':');
  Events events;
  if (parts.size() != 2) return events;
  for (const Tracepoint& tracepoint : find_tracepoints(roots_.tracefs, parts[0], parts[1])) {
    EventSpec& event = events.emplace_back();
    event.tracepoint = tracepoint.full_name();
    event.name = text.modifiers.empty() ? event.tracepoint : fmt::format("{}:{}", event.tracepoint, text.modifiers);
    event.attr.type = PERF_TYPE_TRACEPOINT;
    event.attr.config = tracepoint.id;
  }
  return with_common_terms(std::move(events), terms);
}

Result<Events> EventResolver::vendor_name(const EventText& text, Terms terms) {
  if (!roots_.vendor_names || has_wildcard(text.name)) return Events();
  SCORCH_ASSIGN(const std::optional<perf_event_attr> encoded, encode_vendor_event(std::string(text.name)));
  if (!encoded) return Events();
  const std::vector<Pmu>& pmus = catalog().all();
  const auto pmu = std::ranges::find(pmus, encoded->type, &Pmu::type);
  EventSpec event = pmu == pmus.end() ? EventSpec() : pmu->blank_event();
  event.attr.type = encoded->type;
  event.attr.config = encoded->config;
  event.attr.config1 = encoded->config1;
  event.attr.config2 = encoded->config2;
  return with_common_terms({std::move(event)}, terms);
}

Failure EventResolver::unknown(const EventText& text) {
  std::vector<std::string> known;
  if (text.name.find(':') != std::string_view::npos) {
    if (const Result<> usable = check_tracefs(roots_.tracefs); !usable) {
      return fail("cannot look up '{}': {}", text.name, usable.error().message);
    }
    for (const Tracepoint& tracepoint : find_tracepoints(roots_.tracefs, "*", "*")) {
      known.push_back(tracepoint.full_name());
    }
    return fail("there is no tracepoint '{}'.{} 'scorch list tracepoint' shows them all.", text.name,
                spelling_hint(text.name, known));
  }

  known.emplace_back(elapsed_time_name);
  for (const GenericEvent& event : generic_events()) {
    known.push_back(event.name);
    if (!event.alias.empty()) known.push_back(event.alias);
  }
  for (const Pmu& pmu : catalog().all()) {
    const std::vector<std::string> aliases = pmu.alias_names();
    known.insert(known.end(), aliases.begin(), aliases.end());
    known.push_back(text.terms ? pmu.name : pmu.name + "//");
  }
  for (VendorEvent& event : roots_.vendor_names ? vendor_events() : std::vector<VendorEvent>()) {
    known.push_back(std::move(event.name));
  }
  std::string hint = spelling_hint(text.name, known);
  if (text.name == "ibs_op" || text.name == "ibs_fetch")
    hint = " IBS needs an AMD processor, and few virtual machines pass it on.";
  if (hint.empty() && roots_.vendor_names && !check_vendor_library()) hint = " Vendor names need the package libpfm4.";
  return fail("this machine has no {} '{}'.{} 'scorch list' shows what it has.", text.terms ? "PMU or event" : "event",
              text.name, hint);
}

}  // namespace scorch::kernel
