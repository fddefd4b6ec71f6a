#pragma once

#include "model/profile/profile.h"
#include "sources/clickhouse/labels.h"
#include "sources/clickhouse/server.h"

namespace scorch::clickhouse {

/// What a profile should hold to be pushed.
inline constexpr profile::Detail pushed_detail{
    .stacks = true, .threads = true, .cpus = true, .inlines = true, .lines = true};

/// The same, with the command lines if `labels` ask for them.
profile::Detail pushed_detail_for(const Labels& labels);

enum class Pushed : uint8_t { stored, already_there, empty };

/// Stores a recording whole or not at all, and once however often it is called: see tables.h.
Result<Pushed> push_profile(const Server& server, const profile::Profile& profile, Labels labels);

}  // namespace scorch::clickhouse
