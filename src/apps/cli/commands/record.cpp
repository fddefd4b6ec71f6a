#include <unistd.h>

#include <cerrno>
#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/flame_file.h"
#include "apps/cli/fleet_options.h"
#include "apps/cli/last_options.h"
#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/recording_summary.h"
#include "apps/cli/sampling_options.h"
#include "apps/cli/target_options.h"
#include "base/quantities.h"
#include "base/text.h"
#include "sources/heap/channels.h"
#include "sources/recorder/dumps.h"
#include "sources/recorder/recorder.h"
#include "sources/recorder/rotation.h"

namespace scorch::cli {
namespace {

struct RecordOptions {
  SamplingOptions sampling;
  recorder::RecorderOptions recorder;
  bool compression_given = false;
  std::optional<int> compression_level;
  std::string flamegraph;
  recorder::RotationOptions rotation;
  bool keep_given = false;
  LastOptions last;
  SendingOptions sending;
  bool quiet = false;
  bool verbose = false;
};

std::vector<std::string> own_command_line(size_t hidden_arguments) {
  const std::string text = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(std::string_view(text).substr(0, text.size() - 1), '\0');
  return {words.begin(), words.end() - static_cast<ptrdiff_t>(std::min(hidden_arguments, words.size()))};
}

Result<recorder::RecordingOutcome> record_with_progress(recorder::Recorder& recorder, bool quiet) {
  const bool in_foreground = tcgetpgrp(STDERR_FILENO) == getpgrp();
  if (quiet || !in_foreground) return recorder.record();

  const auto started = std::chrono::steady_clock::now();
  auto outcome = recorder.record([&recorder, started](const capture::CaptureStats& stats) {
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - started;
    show_recording_progress(stats, recorder.file_size(), static_cast<Nanoseconds>(elapsed.count()));
  });
  clear_recording_progress();
  return outcome;
}

/// Null without --every.
Result<std::unique_ptr<recorder::Rotation>> prepare_rotation(RecordOptions& options) {
  const SendingOptions& sending = options.sending;
  const std::string& path = options.recorder.destination.path;
  if (options.rotation.every.count() == 0) {
    const bool keeps_nothing = options.keep_given && options.last.length.count() == 0;
    if (sending.url.empty() && sending.labels.empty() && !keeps_nothing) return nullptr;
    return fail_usage(
        "--keep, --to, --label and --cmdline go with --every, and --keep also with --last. To send one recording, use "
        "'scorch "
        "push'");
  }
  if (base_name(path).empty() || path == "-" || !options.flamegraph.empty()) {
    return fail_usage("--every writes many files, so it needs a file's name for -o, and takes no --flamegraph");
  }
  if (!sending.url.empty()) {
    SCORCH_ASSIGN(options.rotation.server, clickhouse::Server::at(sending.url));
  }
  options.rotation.labels = sending.labels;
  return recorder::Rotation::prepare(options.rotation, options.recorder.destination, warn);
}

/// Null without --last.
Result<std::unique_ptr<recorder::Dumps>> prepare_dumps(const RecordOptions& options) {
  if (options.last.length.count() == 0) return nullptr;
  const auto announce = [quiet = options.quiet](std::string_view message) {
    if (!quiet) say(message);
  };
  return recorder::Dumps::prepare(options.recorder, {options.rotation.keep_bytes, announce, warn});
}

Result<ExitStatus> run_record(RecordOptions& options, const std::vector<std::string>& command) {
  kernel::Target& target = options.sampling.capture.target;
  SCORCH_TRY(complete_target(target, command, WithoutTarget::refuse));
  if (target.delay_seconds > 0 && (options.sampling.capture.wall || options.recorder.allocation_interval != 0)) {
    return fail_usage("--wall and --alloc must see the whole run, so they do not go with -D. Use --time when reading");
  }
  if (const std::string& path = options.recorder.destination.path;
      has_ending(path, ".html") || has_ending(path, ".svg")) {
    warn(fmt::format("{} gets the recording. For a flame graph, give it to --flamegraph.", path));
  }
  const bool rotates = options.rotation.every.count() != 0;
  SCORCH_TRY(apply_last_options(options.last, rotates, options.sampling.capture, options.recorder));
  SCORCH_ASSIGN(options.recorder.capture, complete_sampling(options.sampling));
  if (options.recorder.allocation_interval != 0 &&
      (rotates || options.last.length.count() != 0 || options.recorder.capture.raw_stacks)) {
    return fail_usage(
        "--alloc does not go with --raw-stacks, nor with --every or --last: what is in use depends on the whole run");
  }
  // Raw stacks are a hundred times the data.
  int usual_level = options.recorder.capture.raw_stacks ? 1 : perfdata::default_compression_level;
  // A program that runs perf may not be able to read a compressed file, as Debian's Hotspot is not.
  if (std::string_view(program_invocation_short_name) == "perf" && !options.compression_given) usual_level = 0;
  options.recorder.destination.compression_level = options.compression_level.value_or(usual_level);
  const bool hides_arguments = !options.recorder.capture.command_lines && !command.empty();
  options.recorder.command_line = own_command_line(hides_arguments ? command.size() - 1 : 0);
  options.recorder.say = say;
  SCORCH_ASSIGN(const auto rotation, prepare_rotation(options));
  SCORCH_TRY(check_flame_file(options.flamegraph, options.recorder.destination.path));
  // It is declared first so that it outlives the recorder, whose threads call it.
  std::unique_ptr<recorder::Dumps> dumps;
  SCORCH_ASSIGN(const auto recorder, recorder::Recorder::prepare(options.recorder));
  SCORCH_ASSIGN(dumps, prepare_dumps(options));

  const bool open_ended = command.empty() && target.duration_seconds == 0;
  if (!options.quiet) say("sampling " + recorder->capture().describe() + (open_ended ? ". Ctrl-C stops." : ""));
  if (dumps && !options.quiet)
    say(fmt::format("keeping only the latest stretch. To write it: kill -USR2 {}", getpid()));
  warn_all(recorder->capture().warnings());

  SCORCH_ASSIGN(const recorder::RecordingOutcome outcome, rotation ? rotation->record(*recorder)
                                                          : dumps  ? dumps->record(*recorder)
                                                                   : record_with_progress(*recorder, options.quiet));
  if (outcome.launch_error) {
    say(outcome.launch_error->message);
    return static_cast<ExitStatus>(outcome.command_status);
  }
  warn_all(recording_warnings(outcome, recorder->capture()));
  if (outcome.lost_error) return Failure(*outcome.lost_error);
  const std::string& wanted_path = rotation ? rotation->last_path() : options.recorder.destination.path;
  const std::string path = outcome.other_path.value_or(wanted_path);
  if (outcome.other_path)
    warn(fmt::format("another program moved or replaced {}, so this recording is in {}", wanted_path, path));
  if (outcome.write_error) {
    recorder->hand_over();
    return fail("stopped recording to {}, whose {} so far can be read: {}", path == "-" ? "standard output" : path,
                human_size(outcome.bytes), outcome.write_error->message);
  }
  if (!options.quiet) {
    for (const std::string& line : recording_summary(outcome, recorder->capture(), path, options.verbose)) {
      say(line);
    }
  }
  if (!options.quiet && !outcome.is_stream && isatty(STDERR_FILENO) == 1)
    show_hottest_functions(recorder->written_file());
  const Result<> drawn = write_flame_file(options.flamegraph, recorder->written_file(), options.quiet);
  recorder->hand_over();
  SCORCH_TRY(drawn);
  return static_cast<ExitStatus>(outcome.command_status);
}

Option allocation_option(uint64_t& interval) {
  Option option = parsed("--alloc", "BYTES",
                         "Also sample allocations, on average one in BYTES (default: 512K), for leaks and the peak",
                         [&interval](const std::string& value) -> Result<> {
                           constexpr uint64_t largest = uint64_t{1} << 36;
                           SCORCH_ASSIGN(interval, value.empty() ? heap::default_interval : parse_size(value));
                           if (interval > largest) return fail("{} is too large: the most is 64G", value);
                           return {};
                         });
  option.value_optional = true;
  option.optional_is_number = true;
  return newer(std::move(option));
}

/// As in perf, -z alone is allowed.
Option record_compression_option(RecordOptions& options) {
  Option option = parsed(
      "-z,--compression-level", "LEVEL",
      fmt::format("zstd's level, or 0 for none (default: {}; 1 for raw stacks)", perfdata::default_compression_level),
      [&options](const std::string& value) -> Result<> {
        options.compression_given = true;
        if (value.empty()) return {};
        return parse_count(value, 0, 22).map([&](uint64_t n) { options.compression_level = static_cast<int>(n); });
      });
  option.value_optional = true;
  option.optional_is_number = true;
  return option;
}

std::vector<Option> record_output_options(RecordOptions& options) {
  recorder::Destination& destination = options.recorder.destination;
  return {
      text("-o,--output", "FILE", "Where to write (default: perf.data); - is standard output", destination.path),
      record_compression_option(options),
      parsed("--max-size", "SIZE", "Stop when the file reaches this size, such as 100M",
             [&options](const std::string& value) {
               return parse_size(value).map([&](uint64_t size) { options.recorder.max_bytes = size; });
             }),
      flame_file_option(options.flamegraph),
      parsed("--every", "TIME", "Start a new file, FILE.TIMESTAMP, this often, such as 60s",
             [&options](const std::string& value) {
               return parse_duration(value).map([&](auto span) { options.rotation.every = span; });
             }),
      parsed("--keep", "SIZE", "With --every or --last: remove the oldest files beyond this size (default: 1G)",
             [&options](const std::string& value) {
               options.keep_given = true;
               return parse_size(value).map([&](uint64_t size) { options.rotation.keep_bytes = size; });
             }),
      flag("-q,--quiet", "Print only warnings and errors", options.quiet),
      flag("-v,--verbose", "End with wake-ups, and each event's samples and mean period", options.verbose),
  };
}

}  // namespace

Command record_command() {
  const auto options = std::make_shared<RecordOptions>();
  Command command{
      .name = "record",
      .summary = "Sample a program or the system into a file",
      .synopsis = "[OPTIONS] [-p PIDS | -t TIDS | -a | -C CPUS] [-- COMMAND...]",
      .description =
          "Takes samples with whole call stacks, also of programs built without frame pointers. The file carries its "
          "own names and source lines, so it opens on any machine, and perf reads it too.",
      .examples = {{"scorch record -- ./app --input big.json", "Profile a command and its children"},
                   {"scorch record -p 812 --duration 10", "Profile a running process for ten seconds"},
                   {"scorch record -a -F 99", "Profile the whole system until Ctrl-C"},
                   {"scorch record -a -F 19 --every 60s --to http://db:8123", "Profile all the time, into ClickHouse"},
                   {"scorch record --alloc -- ./app", "Also find who allocates, and who leaks"},
                   {"scorch record --wall -- ./app", "Also see where it waits, and for whom"},
                   {"scorch record --last 30s --on-wait 50ms -p 812", "Write the 30 seconds that led up to a stall"},
                   {"scorch record -e page-faults -c 1 -d -- ./app", "Record every page fault with its address"}},
      .operands = Command::Operands::program,
      .run = [options](const std::vector<std::string>& operands) { return run_record(*options, operands); }};
  command.add(target_options(options->sampling.capture.target));
  command.add({delay_option(options->sampling.capture.target)});
  command.add(sampling_options(options->sampling));
  command.add(sample_content_options(options->sampling));
  command.add({allocation_option(options->recorder.allocation_interval)});
  command.add(record_output_options(*options));
  command.add(last_options(options->last));
  command.add(sending_options(options->sending));
  return command;
}

}  // namespace scorch::cli
