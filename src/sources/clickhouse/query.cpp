#include "sources/clickhouse/query.h"

#include <fmt/format.h>

#include <ctime>
#include <map>

#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"
#include "sources/clickhouse/server.h"
#include "sources/clickhouse/tables.h"

namespace scorch::clickhouse {
namespace {

std::string label_sql(const std::string& key) {
  return key == "host" ? "host" : fmt::format("label_values[indexOf(label_keys, {})]", sql_text(key));
}

std::string time_sql(const Query& query) {
  std::string condition = "1";
  if (query.since) condition += fmt::format(" AND time >= toDateTime({})", *query.since);
  if (query.until) condition += fmt::format(" AND time < toDateTime({})", *query.until);
  return condition;
}

/// Holds for the rows of one finished attempt at each wanted recording.
std::string chosen_sql(const Query& query) {
  std::map<std::string, std::vector<std::string>> alternatives;
  for (const auto& [key, value] : query.where) {
    alternatives[key].push_back(sql_text(value));
  }
  std::string wanted = time_sql(query);
  for (const auto& [key, values] : alternatives) {
    wanted += fmt::format(" AND {} IN ({})", label_sql(key), fmt::join(values, ", "));
  }
  return fmt::format("{} AND attempt GLOBAL IN (SELECT min(attempt) FROM {} WHERE {} GROUP BY recording)",
                     time_sql(query), recordings_table, wanted);
}

}  // namespace

Result<Query> narrowed(Query query, std::string_view selection) {
  std::vector<Label> own;
  for (const std::string_view part : split_list(selection)) {
    SCORCH_ASSIGN(const Label label, parse_label(part));
    if (label.first == "since" || label.first == "until") {
      SCORCH_ASSIGN((label.first == "since" ? query.since : query.until),
                    parse_moment(label.second, std::time(nullptr)));
      continue;
    }
    std::erase_if(query.where, [&](const Label& shared) { return shared.first == label.first; });
    own.push_back(label);
  }
  query.where.insert(query.where.end(), own.begin(), own.end());
  return query;
}

std::string recordings_sql(const Query& query) {
  return fmt::format(
      "SELECT events, event_flags, sum(samples), toUInt64(min(toUInt32(time))) * 1000000000, "
      "max(toUInt64(toUInt32(time)) * 1000000000 + duration), min(host), max(host), max(os_release), "
      "max(cpu_description), max(architecture), sum(lost), sum(throttles), sum(shortened_stacks), max(stack_size), "
      "max(frame_pointers), sum(target_cpu_time), arraySlice(arraySort(groupUniqArrayArray(warnings)), 1, 10) "
      "FROM {} WHERE {} GROUP BY events, event_flags ORDER BY events, event_flags",
      recordings_table, chosen_sql(query));
}

std::string samples_sql(const Query& query, const profile::Detail& detail, const profile::Filter& filter) {
  std::vector<std::string> keys = {detail.stacks ? "stack" : "leaf"};
  const auto column = [&](const char* name, bool needed) {
    if (needed) keys.emplace_back(name);
    return needed ? name : "toInt32(-1)";
  };
  const char* pid = column("pid", detail.threads || !filter.pids.empty());
  const char* tid = column("tid", detail.threads || !filter.tids.empty());
  const char* cpu = column("cpu", detail.cpus || !filter.cpus.empty());
  std::string labels;
  for (const std::string& key : query.group_by) {
    labels += keys.emplace_back(label_sql(key)) + ", ";
  }
  return fmt::format("SELECT {}, {}, {}, {}{}, sum(samples), sum(period) FROM {} WHERE {} GROUP BY {}", pid, tid, cpu,
                     labels, keys.front(), samples_table, chosen_sql(query), fmt::join(keys, ", "));
}

}  // namespace scorch::clickhouse
