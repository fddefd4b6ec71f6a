// The Firefox Profiler's processed format, in version 56. The profiler upgrades older versions as it loads them.
#pragma once

#include "base/output.h"
#include "model/profile/profile.h"

namespace scorch::exports {

inline constexpr profile::Detail firefox_detail{
    .stacks = true, .threads = true, .inlines = true, .lines = true, .time_step = 1};

/// One track per thread. The bytes follow the order of the entries: see `profile::canonicalize`.
void write_firefox(Output& output, const profile::Profile& profile, EventId event);

}  // namespace scorch::exports
