#pragma once

#include <string>
#include <variant>
#include <vector>

#include "perfdata/header.h"
#include "records/ibs.h"
#include "records/sample.h"

namespace scorch::inspect {

enum class IbsKind : uint8_t { none, fetch, op };

/// Empty for a sample of another event, and for one whose registers cannot be used.
using IbsSample = std::variant<std::monostate, records::IbsFetch, records::IbsOp>;

/// Tells a recording's IBS events from the rest, decodes their samples, and counts those that it cannot. Used by one
/// thread.
class IbsEvents {
 public:
  explicit IbsEvents(const perfdata::Header& header);

  /// `none` also for an IBS event that was recorded without raw data.
  IbsKind kind_of(const perf_event_attr& attr) const;
  const records::IbsCpu& cpu() const { return cpu_; }

  IbsSample decode(const perf_event_attr& attr, const records::Sample& sample);
  /// About the samples that `decode` could not use.
  std::vector<std::string> warnings() const;

 private:
  template <class Decoded>
  IbsSample counted(const tl::expected<Decoded, records::IbsProblem>& decoded);

  records::IbsCpu cpu_;
  std::optional<uint32_t> fetch_type_;
  std::optional<uint32_t> op_type_;
  uint64_t too_short_ = 0;
  uint64_t not_valid_ = 0;
};

}  // namespace scorch::inspect
