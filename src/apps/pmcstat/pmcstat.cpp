#include "apps/pmcstat/pmcstat.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "apps/pmcstat/analyses.h"
#include "apps/pmcstat/measure.h"
#include "apps/pmcstat/network.h"
#include "apps/pmcstat/text_log.h"
#include "apps/pmcstat/top_view.h"
#include "sources/ingest/tally.h"
#include "sources/ingest/time_order.h"
#include "sources/load/load.h"
#include "views/tui/terminal.h"

namespace scorch::pmcstat {
namespace {

Result<std::string> find_kernel(const Arguments& arguments) {
  if (!arguments.kernel_path) return std::string();
  const std::string path = arguments.root + (arguments.root.empty() ? "" : "/") + *arguments.kernel_path;
  for (const std::string& file : {path + "/vmlinux", path + "/kernel", path}) {
    struct stat status {};
    if (stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode)) return file;
  }
  return fail("there is no kernel at {}. Give -k a folder that holds vmlinux or kernel, or the file itself.", path);
}

Result<> print_freebsd_log(const Context& context, const std::string& bytes) {
  const auto log = pmclog::Log::parse(as_bytes(bytes));
  if (!log) return bad_data(fmt::format("cannot read {}: {}", context.reading.path, log.error().message));
  TextLog text(context.text, context.arguments.cpus);
  log->for_each([&](const pmclog::Entry& entry) { text.print(entry); });
  for (const std::string& warning : log->warnings()) {
    context.warn(warning);
  }
  return {};
}

Result<> print_recording(const Context& context, ingest::Recording& recording) {
  TextLog text(context.text, context.arguments.cpus);
  text.start(recording.header().events, recording.header().features.cpu_description);
  ingest::Tally tally;
  const Result<> read = ingest::read_in_time_order(recording, [&](const ingest::OrderedRecord& item) {
    text.add(item.record);
    tally.note(item.record, recording.header().events);
    return context.text.ok();
  });
  if (!read) return bad_data(read.error().message);
  text.finish();
  profile::Health health;
  tally.add_to(health);
  warn_of_losses(health.lost_samples, health.throttles, context.warn);
  for (const std::string& warning : recording.warnings()) {
    context.warn(warning);
  }
  return {};
}

Result<> show_top(const Context& context, ingest::Recording& recording) {
  const auto profile = load::load_profile(recording, {.filter = {.cpus = context.arguments.cpus}}, top_detail);
  if (!profile) return bad_data(profile.error().message);
  warn_of_health(*profile, !context.arguments.cpus.empty(), context.warn);
  TopView view(context.arguments.top);
  view.add(*profile);
  if (context.arguments.text_path || !tui::Terminal::available()) {
    view.print(context.text);
    return {};
  }
  SCORCH_ASSIGN(const auto terminal, tui::Terminal::open());
  terminal->run(view);
  return {};
}

Result<> replay(Context context, const std::string& source) {
  std::string& path = context.reading.path = source;
  if (is_network_address(source)) {
    SCORCH_ASSIGN(const FileDescriptor socket, connect_to(source));
    dup2(socket.get(), STDIN_FILENO);
    path = "-";
  }
  if (path != "-" && access(path.c_str(), R_OK) != 0) return fail_system(errno, "cannot read {}", path);

  const Analysis analysis = context.arguments.analysis;
  if (analysis == Analysis::none || analysis == Analysis::top) {
    SCORCH_TRY(write_name_map(context.arguments, "", context.text));
  }
  const Result<FileDescriptor> input = perfdata::open_input(path);
  if (!input) return bad_data(input.error().message);
  context.reading.descriptor = input->get();
  if (analysis == Analysis::none) {
    SCORCH_ASSIGN(const std::optional<std::string> log, pmclog::read_if_log(input->get()));
    if (log) return print_freebsd_log(context, *log);
  }
  auto recording = ingest::Recording::open(context.reading);
  if (!recording) return bad_data(recording.error().message);
  if (analysis == Analysis::none) return print_recording(context, *recording);
  if (analysis == Analysis::top) return show_top(context, *recording);
  return analyse(*recording, context.arguments, context.text, context.warn);
}

}  // namespace

Result<> run(std::span<const std::string> words, const Warn& warn, const Warn& say) {
  SCORCH_ASSIGN(const Arguments arguments, parse_arguments(words));
  SCORCH_ASSIGN(const std::string kernel, find_kernel(arguments));

  // Not a file that appears at the end: people watch it grow.
  FileDescriptor file;
  if (arguments.text_path && arguments.text_path != "-") {
    SCORCH_ASSIGN(file, open_file(*arguments.text_path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
  }
  const bool wants_stdout = arguments.text_path || arguments.replay_path || arguments.analysis == Analysis::top;
  const int standard = wants_stdout && arguments.log_path != "-" ? STDOUT_FILENO : STDERR_FILENO;
  Output text(file ? file.get() : standard);

  const Context context{.arguments = arguments,
                        .reading = {.symfs = arguments.root, .vmlinux = kernel},
                        .text = text,
                        .warn = arguments.verbosity > 0 ? warn : [](std::string_view) {},
                        .say = say};
  const Result<> done = arguments.replay_path ? replay(context, *arguments.replay_path) : measure(context);
  const Result<> written = text.finish();
  return done ? written : done;
}

}  // namespace scorch::pmcstat
