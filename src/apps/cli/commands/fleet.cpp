#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/messages.h"
#include "sources/clickhouse/tables.h"

namespace scorch::cli {
namespace {

struct FleetOptions {
  std::string action;
  std::vector<std::string> urls;
  std::string cluster;
};

Result<ExitStatus> run_fleet(const FleetOptions& options) {
  if (options.action.empty() || options.urls.empty()) return fail_usage("say what to do: scorch fleet init --to URL");
  for (const std::string& url : options.urls) {
    SCORCH_ASSIGN(const clickhouse::Server server, clickhouse::Server::at(url));
    SCORCH_TRY(clickhouse::create_tables(server, options.cluster));
    say(fmt::format("{} has scorch's tables", url));
    if (&url != &options.urls.back()) continue;
    if (const Result<> whole = clickhouse::check_tables(server); !whole) {
      warn("the cluster is not ready yet: " + whole.error().message);
    }
  }
  return ExitStatus::done;
}

}  // namespace

Command fleet_command() {
  const auto options = std::make_shared<FleetOptions>();
  return {.name = "fleet",
          .summary = "Set ClickHouse up for the profiles of many machines",
          .synopsis = "init --to URL... [--cluster NAME]",
          .description =
              "Creates the database 'scorch' and its tables, and leaves alone what is there. A cluster needs them on "
              "every server. Credentials come from SCORCH_USER, and SCORCH_PASSWORD or SCORCH_PASSWORD_FILE.",
          .options = {choice("ACTION", {"init"}, "What to do", options->action),
                      parsed("--to", "URL", "A server's HTTP address; give it once for each server of a cluster",
                             [options](const std::string& url) {
                               options->urls.push_back(url);
                               return Result<>();
                             }),
                      text("--cluster", "NAME", "Shard the tables over this cluster", options->cluster)},
          .examples = {{"scorch fleet init --to http://localhost:8123", "One server"},
                       {"scorch fleet init --to http://a:8123 --to http://b:8123 --cluster main", "Two shards"}},
          .run = [options](const auto&) { return run_fleet(*options); }};
}

}  // namespace scorch::cli
