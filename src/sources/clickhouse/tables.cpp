#include "sources/clickhouse/tables.h"

#include <array>

#include "sources/clickhouse/row_binary.h"

namespace scorch::clickhouse {
namespace {

struct TableDefinition {
  std::string_view name;
  std::string_view columns;
  std::string_view engine;
  std::string_view sharding_key;
};

// A push writes the columns in this order. Released tables never change: a new layout gets a new version.
constexpr std::array<TableDefinition, 5> table_definitions = {{
    {locations_table,
     "time DateTime, id UInt64, kind UInt8, path String, dso String, build_id String, problem String, "
     "functions Array(String), files Array(String), lines Array(UInt32)",
     "ReplacingMergeTree PARTITION BY toYYYYMM(time) ORDER BY id", "id"},
    {signatures_table,
     "time DateTime, id UInt64, linkage_names Array(String), units Array(String), own_symbols Array(UInt8)",
     "ReplacingMergeTree PARTITION BY toYYYYMM(time) ORDER BY id", "id"},
    {stacks_table, "time DateTime, id UInt64, event String, comm String, level UInt8, locations Array(UInt64)",
     "ReplacingMergeTree PARTITION BY toYYYYMM(time) ORDER BY id", "id"},
    {samples_table,
     "time DateTime, attempt UInt64, host String, label_keys Array(String), label_values Array(String), "
     "event String, comm String, pid Int32, tid Int32, cpu Int32, leaf UInt64, stack UInt64, "
     "samples UInt64, period UInt64",
     "MergeTree PARTITION BY toYYYYMMDD(time) ORDER BY (time, attempt)", "attempt"},
    {recordings_table,
     "time DateTime, attempt UInt64, host String, label_keys Array(String), label_values Array(String), "
     "recording String, events Array(String), event_flags Array(UInt8), samples UInt64, duration UInt64, "
     "os_release String, cpu_description String, architecture UInt8, lost UInt64, throttles UInt64, "
     "shortened_stacks UInt64, stack_size UInt32, frame_pointers UInt8, target_cpu_time UInt64, warnings Array(String)",
     "MergeTree PARTITION BY toYYYYMMDD(time) ORDER BY (time, host)", "attempt"},
}};

Result<uint64_t> count_of(const Server& server, const std::string& rows) {
  SCORCH_ASSIGN(const std::string answer, server.select("SELECT count() FROM " + rows));
  uint64_t count = 0;
  SCORCH_TRY(RowReader(answer).read(count));
  return count;
}

/// Tables that are there already would be left as they are, and would not do what was asked for.
Result<> check_layout(const Server& server, const std::string& cluster) {
  if (!cluster.empty()) {
    SCORCH_ASSIGN(const uint64_t members, count_of(server, "system.clusters WHERE cluster = " + sql_text(cluster)));
    if (members == 0) return fail("{} knows no cluster '{}'. See its system.clusters.", server.url(), cluster);
  }
  const std::string others =
      fmt::format("system.tables WHERE database = 'scorch' AND name = 'samples_v1' AND engine {}",
                  cluster.empty() ? "= 'Distributed'" : "!= 'Distributed'");
  SCORCH_ASSIGN(const uint64_t conflicts, count_of(server, others));
  if (conflicts == 0) return {};
  return fail("{} was set up {} --cluster. Do the same, or drop its database 'scorch' first.", server.url(),
              cluster.empty() ? "with" : "without");
}

}  // namespace

Result<> create_tables(const Server& server, const std::string& cluster) {
  SCORCH_TRY(check_layout(server, cluster));
  SCORCH_TRY(server.execute("CREATE DATABASE IF NOT EXISTS scorch"));
  for (const TableDefinition& table : table_definitions) {
    const auto create = [&](std::string_view suffix, std::string_view engine) {
      return server.execute(
          fmt::format("CREATE TABLE IF NOT EXISTS {}{} ({}) ENGINE = {}", table.name, suffix, table.columns, engine));
    };
    SCORCH_TRY(create(cluster.empty() ? "" : "_local", table.engine));
    if (cluster.empty()) continue;
    const std::string_view short_name = table.name.substr(table.name.find('.') + 1);
    SCORCH_TRY(create(
        "", fmt::format("Distributed({}, scorch, {}_local, {})", sql_text(cluster), short_name, table.sharding_key)));
  }
  return {};
}

Result<bool> has_signatures_table(const Server& server) {
  SCORCH_ASSIGN(const std::string answer,
                server.select("SELECT name FROM system.tables WHERE database = 'scorch' AND name = 'signatures_v1'"));
  return !answer.empty();
}

Result<> check_tables(const Server& server) {
  for (const TableDefinition& table : table_definitions) {
    SCORCH_TRY(server.select(fmt::format("SELECT count() FROM {} WHERE time = toDateTime(1)", table.name)));
  }
  return {};
}

}  // namespace scorch::clickhouse
