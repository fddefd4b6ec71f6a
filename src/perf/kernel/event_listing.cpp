#include "perf/kernel/event_listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>

#include "base/text.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/generic_events.h"
#include "perf/kernel/kernel_files.h"
#include "perf/kernel/open_event.h"
#include "perf/kernel/pmu_catalog.h"
#include "perf/kernel/tracepoints.h"
#include "perf/kernel/vendor_events.h"

namespace scorch::kernel {
namespace {

std::string kind_named_by(const std::string& pattern) {
  constexpr std::array<std::string_view, 7> kinds{"hardware", "software",   "cache",     "pmu",
                                                  "vendor",   "tracepoint", "breakpoint"};
  if (pattern == "hw") return "hardware";
  if (pattern == "sw") return "software";
  if (pattern == "hwcache") return "cache";
  if (pattern == "pfm") return "vendor";
  return std::ranges::count(kinds, pattern) != 0 ? pattern : "";
}

EventAccess try_opening(EventSpec event) {
  event.attr.disabled = 1;
  const bool on_cpu = event.is_uncore && !event.cpus.empty();
  const Placement place = on_cpu ? Placement{.cpu = event.cpus.front()} : Placement{.tid = 0, .pid = 0};
  const Result<FileDescriptor> opened = open_event_adapting(event, place);
  if (opened) return event.attr.exclude_kernel ? EventAccess::user_only : EventAccess::allowed;
  const int code = opened.error().system_code;
  return code == EACCES || code == EPERM ? EventAccess::denied : EventAccess::unsupported;
}

class EventLister {
 public:
  EventLister(std::string_view pattern, const EventRoots& roots)
      : roots_(roots),
        kind_(kind_named_by(lower_case(pattern))),
        wildcard_(has_wildcard(pattern) ? std::string(pattern) : fmt::format("*{}*", pattern)) {}

  EventListing list() {
    add_generic();
    const PmuCatalog catalog(roots_.sysfs);
    for (const Pmu& pmu : catalog.all()) {
      add_pmu(pmu);
    }
    if (roots_.vendor_names && covers("vendor")) add_vendor();
    if (covers("tracepoint")) add_tracepoints();
    add({.name = std::string(elapsed_time_name), .kind = "software", .description = "The time that passes, for stat"},
        "dummy");
    add({.name = "rNNN", .kind = "hardware", .description = "A raw event code, in hexadecimal", .is_template = true},
        "cycles");
    add({.name = "mem:ADDRESS[/LENGTH][:ACCESS]",
         .kind = "breakpoint",
         .description = "Accesses to an address; ACCESS is r, w, rw or x",
         .is_template = true},
        "mem:0x1000:w");
    return std::move(listing_);
  }

 private:
  bool covers(std::string_view kind) const { return kind_.empty() || kind_ == kind; }

  bool wants(const ListedEvent& event) const {
    if (!kind_.empty()) return event.kind == kind_;
    return matches_wildcard(wildcard_, event.name) ||
           (!event.alias.empty() && matches_wildcard(wildcard_, event.alias));
  }

  /// The best that any PMU behind the name gives. Nothing if the name is not complete by itself.
  std::optional<EventAccess> access_to(const std::string& name) const {
    const Result<std::vector<EventSpec>> events = parse_events(name, roots_);
    if (!events) return std::nullopt;
    EventAccess best = EventAccess::unsupported;
    for (const EventSpec& event : *events) {
      best = std::min(best, try_opening(event));
    }
    return best;
  }

  void add(ListedEvent event, const std::string& name_to_open) {
    if (!wants(event)) return;
    event.access = access_to(name_to_open).value_or(EventAccess::allowed);
    listing_.events.push_back(std::move(event));
  }

  void add_generic() {
    for (const GenericEvent& event : generic_events()) {
      const char* kind = event.type == PERF_TYPE_HW_CACHE ? "cache" : event.is_hardware() ? "hardware" : "software";
      add({.name = event.name, .alias = event.alias, .kind = kind, .description = event.description}, event.name);
    }
  }

  void add_pmu(const Pmu& pmu) {
    for (const std::string& name : pmu.alias_names()) {
      const PmuAlias alias = pmu.find_alias(name).value_or(PmuAlias{});
      const std::string full_name = fmt::format("{}/{}/", pmu.name, name);
      add({.name = full_name,
           .kind = "pmu",
           .description = alias.terms,
           .unit = alias.unit,
           .is_uncore = pmu.is_uncore},
          full_name);
    }
    const std::vector<std::string> fields = pmu.field_names();
    // Probes need a place in the code, which terms cannot give.
    if (fields.empty() || pmu.name == "kprobe" || pmu.name == "uprobe") return;
    ListedEvent form{.name = pmu.name + "/TERMS/",
                     .kind = "pmu",
                     .description = fmt::format("Terms: {}", fmt::join(fields, ", ")),
                     .is_template = true,
                     .is_uncore = pmu.is_uncore};
    if (!wants(form)) return;
    // The PMU exists, even if it rejects an event with every term at 0.
    form.access = try_opening(pmu.blank_event());
    if (form.access == EventAccess::unsupported) form.access = EventAccess::allowed;
    listing_.events.push_back(std::move(form));
  }

  void add_vendor() {
    if (const Result<> usable = check_vendor_library(); !usable)
      return listing_.notes.push_back(usable.error().message);
    std::map<std::string, EventAccess> access_by_pmu;
    for (VendorEvent& vendor : vendor_events()) {
      ListedEvent event{.name = vendor.name, .kind = "vendor", .description = std::move(vendor.description)};
      if (!wants(event)) continue;
      if (!access_by_pmu.contains(vendor.pmu)) {
        if (const auto access = access_to(vendor.pmu + "::" + vendor.name)) access_by_pmu[vendor.pmu] = *access;
      }
      const auto known = access_by_pmu.find(vendor.pmu);
      event.access = known == access_by_pmu.end() ? EventAccess::unsupported : known->second;
      listing_.events.push_back(std::move(event));
    }
  }

  /// Closing a tracepoint takes the kernel tens of milliseconds, hence one try for all.
  void add_tracepoints() {
    if (const Result<> usable = check_tracefs(roots_.tracefs); !usable) {
      return listing_.notes.push_back(usable.error().message);
    }
    std::optional<EventAccess> access;
    for (const Tracepoint& tracepoint : find_tracepoints(roots_.tracefs, "*", "*")) {
      ListedEvent event{.name = tracepoint.full_name(), .kind = "tracepoint"};
      if (!wants(event)) continue;
      const bool is_special = tracepoint.system == "ftrace";
      if (!access && !is_special) access = access_to(event.name);
      event.access = access.value_or(EventAccess::allowed);
      const std::vector<std::string> fields = tracepoint_fields(roots_.tracefs, tracepoint);
      if (!fields.empty()) event.description = fmt::format("Fields: {}", fmt::join(fields, ", "));
      listing_.events.push_back(std::move(event));
    }
  }

  const EventRoots& roots_;
  std::string kind_;
  std::string wildcard_;
  EventListing listing_;
};

}  // namespace

EventListing list_events(std::string_view pattern, const EventRoots& roots) {
  return EventLister(pattern, roots).list();
}

}  // namespace scorch::kernel
