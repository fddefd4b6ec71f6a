#include "perf/records/core_part.h"

#include <fmt/core.h>

namespace scorch::records {
namespace {

/// A part is stored in `sig_data`, as an event's kind is: "core" in ASCII in the upper half, then `first` plus one in
/// three bytes, then the kind of core. A part never needs its event's kind stored, as it measures what it counts.
constexpr uint64_t core_part_prefix = 0x636f'7265;

}  // namespace

void store_core_part(CorePart part, perf_event_attr& attr) {
  const uint64_t first = part.first ? uint64_t{*part.first} + 1 : 0;
  attr.sig_data = core_part_prefix << 32 | first << 8 | part.kind;
}

std::optional<CorePart> stored_core_part(const perf_event_attr& attr) {
  if (attr.sigtrap != 0 || attr.sig_data >> 32 != core_part_prefix) return std::nullopt;
  CorePart part{.kind = static_cast<uint8_t>(attr.sig_data)};
  const uint64_t first = attr.sig_data >> 8 & 0xff'ffff;
  if (first != 0) part.first = static_cast<uint16_t>(first - 1);
  return part;
}

std::optional<uint16_t> stored_first_part(const perf_event_attr& attr) {
  return stored_core_part(attr).value_or(CorePart()).first;
}

bool is_generic_hardware(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
}

uint32_t extended_type(const perf_event_attr& attr) {
  return is_generic_hardware(attr) ? static_cast<uint32_t>(attr.config >> PERF_PMU_TYPE_SHIFT) : 0;
}

perf_event_attr without_extended_type(perf_event_attr attr) {
  if (is_generic_hardware(attr)) attr.config &= PERF_HW_EVENT_MASK;
  return attr;
}

std::string name_on_all_cores(std::string_view name, std::string_view pmu) {
  const size_t opening = name.find('/');
  const size_t closing = name.rfind('/');
  if (opening == closing || name.substr(0, opening) != pmu) return std::string(name);
  const std::string_view terms = name.substr(opening + 1, closing - opening - 1);
  const std::string_view modifiers = name.substr(closing + 1);
  const std::string_view event = terms.substr(0, terms.find(','));

  if (event.empty() || event.find('=') != std::string_view::npos) return fmt::format("cpu/{}/{}", terms, modifiers);
  if (event != terms) return fmt::format("{}/{}/{}", event, terms.substr(event.size() + 1), modifiers);
  // Older releases of perf have the modifiers inside: "cpu_core/cycles:ppp/".
  const bool needs_colon = !modifiers.empty() && event.find(':') == std::string_view::npos;
  return fmt::format("{}{}{}", event, needs_colon ? ":" : "", modifiers);
}

}  // namespace scorch::records
