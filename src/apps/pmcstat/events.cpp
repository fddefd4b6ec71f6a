#include "apps/pmcstat/events.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace scorch::pmcstat {
namespace {

using Specs = std::vector<kernel::EventSpec>;

/// Where a name stands twice, the first that this machine has is used.
constexpr auto aliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"branch-instruction-retired", "branches"},
    {"branch-mispredicts", "branch-misses"},
    {"branch-misses-retired", "branch-misses"},
    {"cycles", "msr/tsc/"},
    {"cycles", "cpu-cycles"},
    {"dc-misses", "L1-dcache-load-misses"},
    {"ic-misses", "L1-icache-load-misses"},
    {"instruction-retired", "instructions"},
    {"interrupts", "ls_int_taken"},
    {"interrupts", "hw_interrupts.received"},
    {"llc-misses", "cache-misses"},
    {"llc-reference", "cache-references"},
    {"tsc", "msr/tsc/"},
    {"unhalted-core-cycles", "cpu-cycles"},
    {"unhalted-cycles", "cpu-cycles"},
});

constexpr uint64_t unit_mask_bits = 0xff00;

struct Qualifiers {
  bool user = false;
  bool kernel = false;
  /// For the event select register of x86.
  uint64_t config = 0;
  std::vector<std::string> mask_keywords;
};

Result<> add_qualifier(std::string_view text, Qualifiers& all) {
  const size_t equals = text.find('=');
  const std::string_view name = text.substr(0, equals);
  const std::string_view value = equals == std::string_view::npos ? "" : text.substr(equals + 1);
  const std::optional<uint8_t> number = parse_integer<uint8_t>(value, 0);
  const bool is_mask = (name == "mask" || name == "unitmask" || name == "umask") && !value.empty();
  if (text == "usr") {
    all.user = true;
  } else if (text == "os") {
    all.kernel = true;
  } else if (text == "edge") {
    all.config |= 1U << 18;
  } else if (text == "anythread") {
    all.config |= 1U << 21;
  } else if (text == "inv") {
    all.config |= 1U << 23;
  } else if ((name == "cmask" || name == "count") && number) {
    all.config |= uint64_t{*number} << 24;
  } else if (is_mask && number) {
    all.config |= uint64_t{*number} << 8;
  } else if (is_mask) {
    for (const std::string_view keyword : split(value, '+')) {
      all.mask_keywords.emplace_back(keyword);
    }
  } else {
    return fail("'{}' is no qualifier. There are usr, os, edge, anythread, inv, cmask=0..255 and mask=.", text);
  }
  return {};
}

Result<Specs> find_by_name(const std::string& name, const kernel::EventRoots& roots) {
  std::optional<Result<Specs>> found;
  for (const auto& [alias, meaning] : aliases) {
    if (alias == lower_case(name) && !(found && *found)) found = kernel::parse_events(meaning, roots);
  }
  if (found && !*found) return fail("this machine has no event for '{}'. See 'scorch list'.", name);
  Result<Specs> specs = found ? *found : kernel::parse_events(name, roots);
  if (!specs) specs.error().is_usage = false;
  return specs;
}

/// Linux knows each keyword as an event of its own, NAME.KEYWORD.
Result<Specs> find_with_masks(const std::string& name, std::span<const std::string> keywords,
                              const kernel::EventRoots& roots) {
  if (keywords.empty()) return find_by_name(name, roots);
  SCORCH_ASSIGN(Specs specs, find_by_name(name + "." + keywords.front(), roots));
  for (const std::string& keyword : keywords.subspan(1)) {
    SCORCH_ASSIGN(const Specs others, find_by_name(fmt::format("{}.{}", name, keyword), roots));
    for (kernel::EventSpec& spec : specs) {
      const auto other = std::ranges::find(others, spec.pmu, &kernel::EventSpec::pmu);
      if (other != others.end()) spec.attr.config |= other->attr.config & unit_mask_bits;
    }
  }
  return specs;
}

}  // namespace

std::string event_name(std::string_view spec) {
  // Commas also part the terms of cpu/event=0xc0,umask=1/.
  const size_t last_slash = spec.rfind('/');
  return std::string(spec.substr(0, spec.find_first_of(", \t", last_slash == std::string_view::npos ? 0 : last_slash)));
}

Result<Specs> resolve_event(std::string_view spec, bool samples, const kernel::EventRoots& roots) {
  const std::string name = event_name(spec);
  Qualifiers qualifiers;
  const std::string rest = lower_case(spec.substr(name.size()));
  for (const std::string_view text : split(rest, ',')) {
    if (!trimmed(text).empty()) SCORCH_TRY(add_qualifier(trimmed(text), qualifiers));
  }

  SCORCH_ASSIGN(Specs specs, find_with_masks(name, qualifiers.mask_keywords, roots));
  for (kernel::EventSpec& event : specs) {
    perf_event_attr& attr = event.attr;
    if (samples && event.pmu == "msr" && lower_case(name) == "cycles") {
      return fail("'cycles' is the time stamp counter, which cannot sample. Use unhalted-cycles, or cpu-clock.");
    }
    if (event.is_topdown_metric) return fail("'{}' counts only in a group with slots. Use 'scorch stat'.", name);
    if (qualifiers.config != 0 && attr.type != PERF_TYPE_RAW && attr.type < PERF_TYPE_MAX) {
      return fail("'{}' takes only usr and os. The other qualifiers need one of the CPU's own events.", name);
    }
    event.name = name;
    attr.config |= qualifiers.config;
    event.levels_given = event.levels_given || qualifiers.user || qualifiers.kernel;
    if (qualifiers.user == qualifiers.kernel) continue;
    attr.exclude_kernel = qualifiers.user;
    attr.exclude_user = qualifiers.kernel;
    attr.exclude_hv = 1;
  }
  return specs;
}

}  // namespace scorch::pmcstat
