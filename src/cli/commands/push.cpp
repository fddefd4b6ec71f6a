#include "fleet/push.h"

#include <memory>

#include "base/text.h"
#include "cli/fleet_options.h"
#include "cli/messages.h"
#include "cli/reading.h"

namespace scorch::cli {
namespace {

struct PushOptions {
  ReadingOptions reading;
  SendingOptions sending;
};

Result<ExitStatus> run_push(const PushOptions& options) {
  if (options.sending.url.empty()) return fail_usage("say where to push, with --to URL");
  // A part of a recording, and later the whole, would count that part twice.
  if (!options.reading.filter.events.empty())
    return fail_usage("a recording is pushed whole. Use --event when reading");
  SCORCH_ASSIGN(const fleet::Server server, fleet::Server::at(options.sending.url));
  SCORCH_ASSIGN(const profile::Profile profile, read_profile(options.reading, fleet::pushed_detail));
  announce_health(profile, options.reading, FindingsShown::nowhere_else);
  SCORCH_ASSIGN(const fleet::Pushed pushed, fleet::push_profile(server, profile, options.sending.labels));

  uint64_t samples = 0;
  for (const profile::Event& event : profile.events) {
    samples += event.total.samples;
  }
  if (pushed == fleet::Pushed::already_there) {
    say("the server has this recording already. It counts once, with the labels that it came with first.");
  } else {
    say(fmt::format("pushed {} samples to {}", with_separators(samples), server.url()));
  }
  return ExitStatus::done;
}

}  // namespace

Command push_command() {
  const auto options = std::make_shared<PushOptions>();
  Command command{
      .name = "push",
      .summary = "Send a recording to ClickHouse",
      .synopsis = "[-i FILE] --to URL [--label KEY=VALUE]...",
      .description =
          "Sends named, aggregated stacks to a server that 'scorch fleet init' has set up. A recording counts once, "
          "however often it is pushed. Credentials come from SCORCH_USER, and SCORCH_PASSWORD or SCORCH_PASSWORD_FILE.",
      .options = {input_option(options->reading)},
      .examples = {{"scorch push --to http://localhost:8123 --label service=api", "Push perf.data with a label"}},
      .run = [options](const auto&) { return run_push(*options); }};
  command.add(sending_options(options->sending));
  command.add(reading_options(options->reading));
  return command;
}

}  // namespace scorch::cli
