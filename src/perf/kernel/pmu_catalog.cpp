#include "perf/kernel/pmu_catalog.h"

#include <algorithm>

#include "base/text.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/kernel_files.h"

namespace scorch::kernel {
namespace {

std::optional<std::string> find_in_any_case(const std::vector<std::string>& names, std::string_view wanted) {
  const std::string lower_wanted = lower_case(wanted);
  const auto found = std::ranges::find(names, lower_wanted, [](const std::string& name) { return lower_case(name); });
  if (found == names.end()) return std::nullopt;
  return *found;
}

std::optional<Pmu> read_pmu(const std::string& devices, const std::string& name) {
  Pmu pmu;
  pmu.name = name;
  pmu.folder = devices + "/" + name;
  const auto type = parse_integer<uint32_t>(read_attribute(pmu.folder + "/type").value_or(""));
  if (!type) return std::nullopt;
  pmu.type = *type;

  const std::optional<std::string> own_cpus = read_attribute(pmu.folder + "/cpus");
  const std::optional<std::string> reading_cpus = read_attribute(pmu.folder + "/cpumask");
  pmu.is_core = name == "cpu" || own_cpus.has_value();
  // Arm's SPE lists its CPUs in `cpumask`, yet follows tasks.
  pmu.is_uncore = !pmu.is_core && reading_cpus && !name.starts_with("arm_spe");
  // The kind of core that is switched off altogether counts nothing.
  if (own_cpus && own_cpus->empty()) return std::nullopt;
  if (auto cpus = parse_cpu_list(own_cpus.value_or(reading_cpus.value_or("")))) pmu.cpus = std::move(*cpus);
  return pmu;
}

bool is_instance_of(std::string_view pattern, std::string_view name) {
  std::string_view family = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (family.ends_with('_')) family.remove_suffix(1);
  return matches_wildcard(pattern, std::string(name)) || matches_wildcard(pattern, std::string(family));
}

}  // namespace

Result<PmuField> parse_pmu_field(std::string_view format) {
  const std::vector<std::string_view> parts = split(format, ':');
  if (parts.size() != 2) return fail("its format '{}' is malformed", format);
  PmuField field;
  if (parts[0] == "config1" || parts[0] == "config2") {
    field.word = parts[0] == "config1" ? 1 : 2;
  } else if (parts[0] != "config") {
    return fail("it lies in {}, which scorch cannot set", parts[0]);
  }
  for (const std::string_view range : split(parts[1], ',')) {
    const size_t dash = range.find('-');
    const auto low = parse_integer<unsigned>(range.substr(0, dash));
    const auto high = dash == std::string_view::npos ? low : parse_integer<unsigned>(range.substr(dash + 1));
    if (!low || !high || *low > *high || *high > 63) return fail("its format '{}' is malformed", format);
    field.mask |= (UINT64_MAX << *low) & (UINT64_MAX >> (63 - *high));
  }
  if (field.mask == 0) return fail("its format '{}' is malformed", format);
  return field;
}

std::vector<std::string> Pmu::field_names() const {
  return folder_entries(folder + "/format");
}

std::optional<std::string> Pmu::find_format(std::string_view field) const {
  const std::optional<std::string> file = find_in_any_case(field_names(), field);
  return file ? read_attribute(folder + "/format/" + *file) : std::nullopt;
}

std::vector<std::string> Pmu::alias_names() const {
  std::vector<std::string> names = folder_entries(folder + "/events");
  std::erase_if(names, [](const std::string& file) {
    return file.ends_with(".scale") || file.ends_with(".unit") || file.ends_with(".per-pkg") ||
           file.ends_with(".snapshot");
  });
  return names;
}

std::optional<PmuAlias> Pmu::find_alias(std::string_view alias) const {
  const std::optional<std::string> file = find_in_any_case(alias_names(), alias);
  if (!file) return std::nullopt;
  const std::string path = folder + "/events/" + *file;
  const std::optional<std::string> terms = read_attribute(path);
  if (!terms) return std::nullopt;
  return PmuAlias{.name = *file,
                  .terms = *terms,
                  .scale = parse_decimal(read_attribute(path + ".scale").value_or("1")).value_or(1),
                  .unit = read_attribute(path + ".unit").value_or(""),
                  .is_snapshot = read_attribute(path + ".snapshot").has_value()};
}

EventSpec Pmu::blank_event() const {
  EventSpec event;
  event.attr.type = type;
  event.pmu = name;
  event.cpus = cpus;
  event.is_uncore = is_uncore;
  event.core_kind = core_kind;
  return event;
}

PmuCatalog::PmuCatalog(const std::string& sysfs) {
  const std::string devices = sysfs + "/bus/event_source/devices";
  for (const std::string& name : folder_entries(devices)) {
    if (std::optional<Pmu> pmu = read_pmu(devices, name)) pmus_.push_back(std::move(*pmu));
  }
  // The big cores have the type of the raw events, and lead as they do in perf.
  const auto rank = [](const Pmu& pmu) { return pmu.type == PERF_TYPE_RAW ? 0 : pmu.is_core ? 1 : 2; };
  std::ranges::stable_sort(pmus_, {}, rank);
  if (cores().size() < 2) return;
  uint8_t kind = 0;
  for (Pmu& pmu : pmus_) {
    if (pmu.is_core) pmu.core_kind = kind++;
  }
}

std::vector<const Pmu*> PmuCatalog::matching(std::string_view name) const {
  const std::string lower_name = lower_case(name);
  std::vector<const Pmu*> found;
  for (const Pmu& pmu : pmus_) {
    if (lower_case(pmu.name) == lower_name) return {&pmu};
    constexpr std::string_view prefix = "uncore_";
    const bool matches_short = pmu.name.starts_with(prefix) && is_instance_of(name, pmu.name.substr(prefix.size()));
    if (matches_short || is_instance_of(name, pmu.name)) found.push_back(&pmu);
  }
  return lower_name == "cpu" ? cores() : found;
}

std::vector<const Pmu*> PmuCatalog::cores() const {
  std::vector<const Pmu*> found;
  for (const Pmu& pmu : pmus_) {
    if (pmu.is_core) found.push_back(&pmu);
  }
  return found;
}

}  // namespace scorch::kernel
