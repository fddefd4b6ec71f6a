#include "apps/cli/fleet_options.h"

#include "model/analysis/keys.h"

namespace scorch::cli {
namespace {

Result<> add_label(const std::string& text, clickhouse::Labels& labels) {
  SCORCH_ASSIGN(const clickhouse::Label label, clickhouse::parse_label(text));
  const Result<analysis::Keys> keys = analysis::parse_keys(label.first, {.from_server = true});
  if (!keys || !keys->front().is_label() || keys->front().name() != label.first) {
    return fail("--sort would not read '{}' as a label. Choose another key", label.first);
  }
  if (label.first == "since" || label.first == "until") {
    return fail("diff would read '{}' as a time. Choose another key", label.first);
  }
  labels[label.first] = label.second;
  return {};
}

}  // namespace

std::vector<Option> sending_options(SendingOptions& options) {
  return {
      text("--to", "URL", "Push to this ClickHouse server, such as https://db.example.com:8443", options.url),
      parsed("--label", "KEY=VALUE", "Describe what is pushed, as in service=api; host=NAME replaces the host's name",
             [&options](const std::string& value) { return add_label(value, options.labels); }),
      newer({.names = "--cmdline",
             .help = "Also push the arguments of processes, which can hold secrets",
             .action = Option::OnFlag([&options] { options.labels[clickhouse::send_command_lines] = ""; })})};
}

}  // namespace scorch::cli
