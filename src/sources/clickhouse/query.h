// Which recordings a view wants, and the SQL that asks for them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/profile/filter.h"
#include "model/profile/profile.h"
#include "sources/clickhouse/labels.h"

namespace scorch::clickhouse {

struct Query {
  /// Values of one key are alternatives, and every key must match. A label that is missing is empty.
  std::vector<Label> where;
  /// Seconds since 1970. A recording counts whole if it starts at or after `since`, and before `until`.
  std::optional<uint32_t> since;
  std::optional<uint32_t> until;
  /// The labels, "host" among them, whose values are kept apart.
  std::vector<std::string> group_by;
  /// Over several hosts, threads of one name become one. Their ids differ on each host, so little would be grouped.
  bool merges_threads_of_hosts = false;
};

/// Narrows a query to one side of a comparison: "version=1.4,region=eu". The keys "since" and "until" take times.
Result<Query> narrowed(Query query, std::string_view selection);

/// One row for each list of events, with the sums over the recordings that have it.
std::string recordings_sql(const Query& query);
/// One row for each group: pid, tid, cpu, the values of `group_by`, the id of the stack (or without stacks, of the
/// leaf), samples and period. What neither `detail` nor `filter` needs is not kept apart.
std::string samples_sql(const Query& query, const profile::Detail& detail, const profile::Filter& filter);

}  // namespace scorch::clickhouse
