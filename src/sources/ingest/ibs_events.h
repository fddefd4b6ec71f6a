#pragma once

#include <string>
#include <variant>
#include <vector>

#include "perf/file/header.h"
#include "perf/records/ibs.h"
#include "perf/records/sample.h"

namespace scorch::ingest {

enum class IbsKind : uint8_t { none, fetch, op };

/// Empty for a sample of another event, and for one whose registers cannot be used.
using IbsSample = std::variant<std::monostate, records::IbsFetch, records::IbsOp>;

/// Samples whose registers could not be used, by cause.
struct UndecodedIbs {
  uint64_t too_short = 0;
  uint64_t not_valid = 0;

  std::vector<std::string> warnings() const;
};

/// Tells a recording's IBS events from the rest, decodes their samples, and counts those that it cannot. Used by one
/// thread.
class IbsEvents {
 public:
  explicit IbsEvents(const perfdata::Header& header);

  /// With or without raw data.
  bool is_ibs(const perf_event_attr& attr) const { return pmu_of(attr) != IbsKind::none; }
  /// `none` also for an IBS event that was recorded without raw data.
  IbsKind kind_of(const perf_event_attr& attr) const;
  const records::IbsCpu& cpu() const { return cpu_; }

  IbsSample decode(const perf_event_attr& attr, const records::Sample& sample);
  /// For a reader that decodes nothing: counts that many samples if raw data of their size cannot hold the registers.
  void check_size(const perf_event_attr& attr, size_t raw_bytes, uint64_t samples);
  /// The samples that `decode` could not use, or that failed `check_size`.
  const UndecodedIbs& undecoded() const { return undecoded_; }

 private:
  IbsKind pmu_of(const perf_event_attr& attr) const;
  template <class Decoded>
  IbsSample counted(const tl::expected<Decoded, records::IbsProblem>& decoded);

  records::IbsCpu cpu_;
  std::optional<uint32_t> fetch_type_;
  std::optional<uint32_t> op_type_;
  UndecodedIbs undecoded_;
};

}  // namespace scorch::ingest
