#pragma once

#include "sources/clickhouse/query.h"
#include "sources/clickhouse/server.h"

namespace scorch::clickhouse {

/// Has the server group the samples, then asks for the stacks and the locations that the groups name, once each.
/// The profile has no addresses and no times of samples.
Result<profile::Profile> fetch_profile(const Server& server, const Query& query, profile::Detail detail,
                                       const profile::Filter& filter = {});

}  // namespace scorch::clickhouse
