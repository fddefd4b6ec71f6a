// pprof's profile.proto, compressed with gzip.
#pragma once

#include "base/output.h"
#include "model/profile/profile.h"

namespace scorch::exports {

inline constexpr profile::Detail pprof_detail{.stacks = true, .threads = true, .inlines = true, .lines = true};

/// What the sample types are called.
enum class PprofTypeNames : uint8_t {
  /// "cpu-clock:u"
  as_events,
  /// "cpu_clock_u". Pyroscope refuses a "-" in a type, and splits the ids that it makes of types at each ":".
  plain,
};

/// All events that have samples. The bytes follow the order of the entries: see `profile::canonicalize`.
Result<> write_pprof(Output& output, const profile::Profile& profile, PprofTypeNames names = PprofTypeNames::as_events);

}  // namespace scorch::exports
