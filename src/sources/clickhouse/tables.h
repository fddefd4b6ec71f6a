// The tables, and the rule that makes a recording count exactly once.
//
// Every try at a push draws a random `attempt`. It stores its locations, its stacks and its samples, and only then
// one row in `recordings`. Readers take one attempt for each recording in that table, and no sample of any other
// attempt. So a push that broke off is never seen, and one that was repeated is seen once, with or without merges.
//
// A stack's id also stands for its event, thread name and CPU level, and a sample's `leaf` is the id of that stack cut
// to one location. So most views group by one integer, which the server does about four times as fast as with strings.
#pragma once

#include <string>

#include "sources/clickhouse/server.h"

namespace scorch::clickhouse {

inline constexpr std::string_view recordings_table = "scorch.recordings_v1";
inline constexpr std::string_view samples_table = "scorch.samples_v1";
inline constexpr std::string_view stacks_table = "scorch.stacks_v1";
inline constexpr std::string_view locations_table = "scorch.locations_v1";
/// What tells a location's functions from their namesakes. A server that the first release set up lacks it until
/// `fleet init` runs again, and works without it.
inline constexpr std::string_view signatures_table = "scorch.signatures_v1";

/// The bits of the `event_flags` column. Never change or reuse one. A reader ignores bits that it does not know.
enum EventFlag : uint8_t {
  event_counts_time = 1,
  event_is_precise = 2,
  event_has_stacks = 4,
  /// One of these goes with `event_counts_time`, except in the rows of the first release.
  event_is_cpu_time = 8,
  event_is_blocked_time = 16,
  /// See `Health::is_thinned`.
  event_is_thinned = 32,
  /// It goes with `event_is_blocked_time`, so that an earlier release also takes it for waits.
  event_is_runnable_time = 64,
};

/// Creates what is missing on this one server. With a cluster, the tables are `Distributed` over `NAME_local`.
Result<> create_tables(const Server& server, const std::string& cluster);
Result<bool> has_signatures_table(const Server& server);

/// Whether every shard answers and has the tables.
Result<> check_tables(const Server& server);

}  // namespace scorch::clickhouse
