// pprof's profile.proto, compressed with gzip.
#pragma once

#include "base/output.h"
#include "model/profile/profile.h"

namespace scorch::exports {

inline constexpr profile::Detail pprof_detail{.stacks = true, .threads = true, .inlines = true, .lines = true};

/// All events that have samples. The bytes follow the order of the entries: see `profile::canonicalize`.
Result<> write_pprof(Output& output, const profile::Profile& profile);

}  // namespace scorch::exports
