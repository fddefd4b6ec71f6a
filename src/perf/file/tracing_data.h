// The TRACING_DATA feature: the tracefs files that describe a recording's tracepoints.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "perf/records/trace_fields.h"

namespace scorch::perfdata {

/// Views into the feature's bytes.
struct TracingData {
  struct Format {
    std::string_view system;
    std::string_view text;
  };
  /// A constant string in the kernel, which events refer to by address. It is still in its quotes.
  struct KernelString {
    uint64_t address = 0;
    std::string_view quoted;
  };

  bool big_endian = false;
  uint8_t long_size = 8;
  std::vector<Format> formats;
  std::vector<KernelString> strings;
  /// If not, the lists hold what came before the damage.
  bool complete = false;

  /// Those of the tracepoint with this id.
  std::vector<records::TraceField> fields(uint64_t id) const;
  /// Where a field is in the raw data of the tracepoint with this id.
  std::optional<size_t> field_offset(uint64_t id, std::string_view field) const;
};

TracingData parse_tracing_data(Bytes bytes);

}  // namespace scorch::perfdata
