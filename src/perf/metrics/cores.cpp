#include "perf/metrics/cores.h"

#include <algorithm>

#include "base/text.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/kernel_files.h"
#include "perf/kernel/pmu_catalog.h"

namespace scorch::metrics {
namespace {

using kernel::EventSpec;

uint64_t number_in_file(const std::string& path) {
  return parse_integer<uint64_t>(kernel::read_attribute(path).value_or(""), 0).value_or(0);
}

/// The file starts like "cpu:type:x86,ven0000fam0006mod0055:feature:", with the kernel's own numbers for vendors.
std::string x86_id(const std::string& sysfs) {
  const std::string alias = kernel::read_attribute(sysfs + "/devices/system/cpu/modalias").value_or("");
  const auto field = [&](std::string_view label) {
    const size_t at = alias.find(label);
    return at == std::string::npos ? std::nullopt : parse_integer<unsigned>(alias.substr(at + label.size(), 4), 16);
  };
  constexpr unsigned intel = 0;
  constexpr unsigned amd = 2;
  const unsigned vendor = field("x86,ven").value_or(UINT32_MAX);
  if (vendor != intel && vendor != amd) return {};
  return fmt::format("{}-{:x}-{:02x}", vendor == intel ? "intel" : "amd", field("fam").value_or(0),
                     field("mod").value_or(0));
}

}  // namespace

std::string processor_id(const std::string& sysfs, int cpu) {
  const uint64_t id =
      number_in_file(fmt::format("{}/devices/system/cpu/cpu{}/regs/identification/midr_el1", sysfs, cpu));
  if (id == 0) return x86_id(sysfs);
  return fmt::format("arm-{:02x}-{:03x}-r{}p{}", id >> 24 & 0xff, id >> 4 & 0xfff, id >> 20 & 0xf, id & 0xf);
}

Result<std::vector<Core>> Core::all_of(const kernel::EventRoots& roots) {
  SCORCH_ASSIGN(const std::vector<Family> families, built_in_families());
  const kernel::PmuCatalog catalog(roots.sysfs);
  std::vector<Core> cores;
  for (const kernel::Pmu* pmu : catalog.cores()) {
    Core& core = cores.emplace_back(roots);
    const std::string processor = processor_id(roots.sysfs, pmu->cpus.empty() ? 0 : pmu->cpus.front());
    core.family_ = family_of_core(families, processor + '/' + pmu->name);
    core.pmu_ = pmu->name;
    if (pmu->core_kind) core.kind_ = pmu->name;
    core.slots_ = number_in_file(pmu->folder + "/caps/slots");
  }
  if (cores.empty()) cores.emplace_back(roots).family_ = family_of_core(families, "");
  return cores;
}

Result<std::vector<EventSpec>> Core::look_up(const std::string& name) const {
  if (const auto declared = family_.events.find(name); declared != family_.events.end()) {
    SCORCH_ASSIGN(auto events, kernel::parse_events(fmt::format("{}/{}/", pmu_, declared->second), *roots_));
    events.back().name = kind_.empty() ? name : fmt::format("{}/{}/", kind_, name);
    return events;
  }
  SCORCH_ASSIGN(const std::vector<EventSpec> parsed, kernel::parse_events(name, *roots_));
  std::vector<EventSpec> events;
  for (size_t index = 0; index < parsed.size(); ++index) {
    EventSpec event = parsed[index];
    // That is the `slots` which the parser puts before a top-down metric. The group that it joins gets its own.
    if (index + 1 < parsed.size() && parsed[index + 1].follows_leader) continue;
    event.follows_leader = false;
    if (event.core_kind && !kind_.empty()) {
      if (event.pmu != kind_) continue;
      event.common_name.clear();
      event.misses_core_kinds = event.one_of_several = false;
    }
    events.push_back(std::move(event));
  }
  if (events.empty()) return fail("{} has no event '{}'", kind_, name);
  return events;
}

const Result<std::vector<EventSpec>>& Core::events_of(const std::string& name) {
  auto known = events_.find(name);
  if (known == events_.end()) known = events_.emplace(name, look_up(name)).first;
  return known->second;
}

bool Core::has_event(const std::string& name, bool counting) {
  const Result<std::vector<EventSpec>>& events = events_of(name);
  if (!events) return false;
  const EventSpec& event = events->front();
  // These are there if sysfs names them. The kernel would refuse them for one thread, or without their leader.
  if (!kernel::can_sample(event)) return counting;
  return !roots_->accepts_group || roots_->accepts_group({&event, 1});
}

Facts Core::facts(Conditions conditions) {
  conditions.smt = number_in_file(roots_->sysfs + "/devices/system/cpu/smt/active") != 0;
  const auto has = [this, conditions](const std::string& event) { return has_event(event, conditions.counting); };
  return {.conditions = conditions, .pmu_slots = slots_, .has_event = has};
}

}  // namespace scorch::metrics
