#include "sources/clickhouse/push.h"

#include <memory>

#include "apps/cli/fleet_options.h"
#include "apps/cli/messages.h"
#include "apps/cli/reading.h"
#include "base/text.h"
#include "sources/clickhouse/spool.h"
#include "sources/recorder/recording_file.h"

namespace scorch::cli {
namespace {

struct PushOptions {
  ReadingOptions reading;
  SendingOptions sending;
};

Result<ExitStatus> run_push(PushOptions options) {
  if (options.sending.url.empty()) return fail_usage("say where to push, with --to URL");
  // A part of a recording, and later the whole, would count that part twice.
  const std::string& path = options.reading.source.file.path;
  const FileDescriptor file = path == "-" ? FileDescriptor() : open_regular_file(path).value_or(FileDescriptor());
  if (file && recorder::is_being_recorded(file.get())) {
    return fail("{} is still being recorded. Push it when it is finished.", path);
  }
  // Read the very file that was checked: a new recorder may take its name at any moment.
  if (file) options.reading.source.file.descriptor = file.get();
  // A rotated file that still waits has the labels that it was recorded under beside it.
  SCORCH_ASSIGN(clickhouse::Labels recorded_labels, clickhouse::Spool::labels_of(path));
  clickhouse::Labels labels = options.sending.labels;
  labels.merge(recorded_labels);

  SCORCH_ASSIGN(const clickhouse::Server server, clickhouse::Server::at(options.sending.url));
  SCORCH_ASSIGN(const profile::Profile profile, read_profile(options.reading, clickhouse::pushed_detail_for(labels)));
  announce_health(profile, options.reading, FindingsShown::nowhere_else);
  SCORCH_ASSIGN(const clickhouse::Pushed pushed, clickhouse::push_profile(server, profile, std::move(labels)));

  uint64_t samples = 0;
  for (const profile::Event& event : profile.events) {
    samples += event.total.samples;
  }
  if (pushed == clickhouse::Pushed::already_there) {
    say("the server has this recording already. It counts once, with the labels that it came with first.");
  } else if (pushed == clickhouse::Pushed::empty) {
    say("there was nothing to push.");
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
  command.add(opening_options(options->reading));
  return command;
}

}  // namespace scorch::cli
