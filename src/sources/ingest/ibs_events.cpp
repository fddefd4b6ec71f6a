#include "sources/ingest/ibs_events.h"

#include <fmt/core.h>

#include "base/text.h"

namespace scorch::ingest {
namespace {

/// Cycles and retired micro-ops with a precision of 1 or 2, which the kernel hands to the op PMU.
bool is_redirected_to_ibs(const perf_event_attr& attr) {
  if (attr.precise_ip != 1 && attr.precise_ip != 2) return false;
  if (attr.type == PERF_TYPE_HARDWARE) return attr.config == PERF_COUNT_HW_CPU_CYCLES;
  return attr.type == PERF_TYPE_RAW && (attr.config == 0x76 || attr.config == 0xc1);
}

}  // namespace

IbsEvents::IbsEvents(const perfdata::Header& header) {
  const perfdata::Features& features = header.features;
  for (const auto& [type, name] : features.pmu_names) {
    if (name == "ibs_fetch") fetch_type_ = type;
    if (name == "ibs_op") op_type_ = type;
  }
  // "AuthenticAMD,25,17,0"
  if (const auto parts = split(features.cpu_id, ','); parts.size() >= 3) {
    cpu_.family = parse_integer<uint32_t>(parts[1]).value_or(0);
    cpu_.model = parse_integer<uint32_t>(parts[2]).value_or(0);
  }
  const auto capabilities = features.pmu_capabilities.find("ibs_op");
  if (capabilities != features.pmu_capabilities.end() && capabilities->second.contains("zen4_ibs_extensions")) {
    cpu_.capabilities = 1U << raw(records::IbsCapability::zen4);
  }
}

IbsKind IbsEvents::kind_of(const perf_event_attr& attr) const {
  return (attr.sample_type & PERF_SAMPLE_RAW) != 0 ? pmu_of(attr) : IbsKind::none;
}

IbsKind IbsEvents::pmu_of(const perf_event_attr& attr) const {
  if (attr.type == fetch_type_) return IbsKind::fetch;
  if (attr.type == op_type_ || (op_type_ && is_redirected_to_ibs(attr))) return IbsKind::op;
  return IbsKind::none;
}

template <class Decoded>
IbsSample IbsEvents::counted(const tl::expected<Decoded, records::IbsProblem>& decoded) {
  if (decoded) return *decoded;
  ++(decoded.error() == records::IbsProblem::too_short ? undecoded_.too_short : undecoded_.not_valid);
  return {};
}

IbsSample IbsEvents::decode(const perf_event_attr& attr, const records::Sample& sample) {
  switch (kind_of(attr)) {
    case IbsKind::fetch:
      return counted(records::decode_ibs_fetch(sample.raw, cpu_));
    case IbsKind::op:
      return counted(records::decode_ibs_op(sample.raw, cpu_));
    default:
      return {};
  }
}

void IbsEvents::check_size(const perf_event_attr& attr, size_t raw_bytes, uint64_t samples) {
  const ByteBuffer zeros(raw_bytes);
  const auto is_short = [](const auto& decoded) {
    return !decoded && decoded.error() == records::IbsProblem::too_short;
  };
  const IbsKind kind = kind_of(attr);
  if (kind == IbsKind::fetch && is_short(records::decode_ibs_fetch(zeros, cpu_))) undecoded_.too_short += samples;
  if (kind == IbsKind::op && is_short(records::decode_ibs_op(zeros, cpu_))) undecoded_.too_short += samples;
}

std::vector<std::string> UndecodedIbs::warnings() const {
  std::vector<std::string> warnings;
  if (too_short != 0) {
    warnings.push_back(
        fmt::format("the raw data of {} IBS sample(s) is too short for the registers, so it is not decoded.",
                    with_separators(too_short)));
  }
  if (not_valid != 0) {
    warnings.push_back(fmt::format("the processor marked {} IBS sample(s) as not valid, so they are not decoded.",
                                   with_separators(not_valid)));
  }
  return warnings;
}

}  // namespace scorch::ingest
