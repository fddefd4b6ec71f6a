#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/event_options.h"
#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/target_options.h"
#include "sources/counting/stat_session.h"
#include "views/counters/stat_writers.h"

namespace scorch::cli {
namespace {

struct StatArguments {
  counting::StatOptions options;
  std::string format;
  double interval_seconds = 0;
  std::string separator;
  std::string output_path;
  bool append = false;
};

std::unique_ptr<counting::StatWriter> stat_writer_for(const StatArguments& arguments, Output& output) {
  if (!arguments.separator.empty()) return counters::separated_stat_writer(output, arguments.separator);
  if (arguments.format == "json") return counters::json_stat_writer(output);
  if (arguments.format == "csv") return counters::csv_stat_writer(output);
  return counters::text_stat_writer(output, kernel::describe(arguments.options.target));
}

/// On standard error, a warning would spoil data that is meant for a program. JSON has a field for warnings, and in
/// the other formats the rows say the same, but for records that were lost.
counting::WarningSink stat_warnings_for(const StatArguments& arguments) {
  const bool is_text = arguments.format == "text" && arguments.separator.empty();
  const bool may_lose = arguments.format != "json" && (arguments.options.at_exit || arguments.options.at_switch);
  if (is_text || may_lose || !arguments.output_path.empty()) return warn;
  return [](const std::string&) {};
}

Result<ExitStatus> run_stat_command(StatArguments& arguments, const std::vector<std::string>& program) {
  counting::StatOptions& options = arguments.options;
  options.interval_ms = static_cast<uint64_t>(std::llround(arguments.interval_seconds * 1000));
  arguments.format =
      settle_format(arguments.format, arguments.separator.empty() ? arguments.output_path : "", {"json", "csv"});
  SCORCH_TRY(complete_target(options.target, program, WithoutTarget::whole_system));
  SCORCH_TRY(counting::check_stat_options(options));
  if (!arguments.separator.empty() && arguments.format == "json") return fail_usage("-x does not go with JSON");
  const kernel::EventRoots roots = event_roots();
  options.table.sysfs = roots.sysfs;
  SCORCH_ASSIGN(const auto events, counting::stat_events(options, roots));

  const bool data_on_stderr =
      arguments.output_path.empty() && (arguments.format != "text" || !arguments.separator.empty());
  if (!data_on_stderr || isatty(STDERR_FILENO) != 0) options.launch.say = say;

  // Written in place, so that intervals can be followed as they come.
  FileDescriptor file;
  const std::string& path = arguments.output_path;
  if (!path.empty() && path != "-") {
    SCORCH_ASSIGN(file, open_file(path, O_WRONLY | O_CREAT | (arguments.append ? O_APPEND : O_TRUNC), 0666));
  }
  Output output(file ? file.get() : path.empty() ? STDERR_FILENO : STDOUT_FILENO);
  SCORCH_ASSIGN(
      const counting::StatOutcome outcome,
      counting::run_stat(options, events, *stat_writer_for(arguments, output), output, stat_warnings_for(arguments)));
  SCORCH_TRY(output.finish());
  if (outcome.launch_error) say(outcome.launch_error->message);
  return static_cast<ExitStatus>(outcome.status);
}

std::vector<Option> stat_counting_options(StatArguments& arguments) {
  counting::StatOptions& options = arguments.options;
  const auto per = [&options](std::string_view part, counting::CpuGroups groups) {
    return newer({.names = fmt::format("--per-{}", part),
                  .help = fmt::format("A line for each {}, with -a or -C", part),
                  .action = Option::OnFlag([&options, groups] { options.table.cpu_groups = groups; })});
  };
  return {
      {.names = "-d,--detailed",
       .help = "Add cache events; repeat it for TLBs, and again for prefetches",
       .action = Option::OnFlag([&options] { ++options.detail; })},
      newer(action("-n,--null", "Use no counters, and only take the time",
                   [&options] { options.event_lists.emplace_back(kernel::elapsed_time_name); })),
      count("-r,--repeat", "N", "Run N times, and show the mean and its standard error", options.runs, 1, 1'000'000),
      seconds("-I,--interval-print", "MS", "Show the counts of every MS milliseconds", arguments.interval_seconds,
              0.001),
      count("--interval-count", "N", "Stop after N intervals", options.interval_count, 1),
      flag("--cumulative", "With -I, show totals since the start", options.cumulative),
      seconds("--timeout", "MS", "As --duration, in milliseconds", options.target.duration_seconds, 0.001),
      newer(text("--pre", "COMMAND", "Run this shell command before each run, uncounted", options.before_run)),
      newer(text("--post", "COMMAND", "Run this shell command after each run, uncounted", options.after_run)),
      flag("-A,--no-aggr", "A line for each CPU", options.table.per_cpu),
      per("core", counting::CpuGroups::cores),
      per("die", counting::CpuGroups::dies),
      per("socket", counting::CpuGroups::sockets),
      per("node", counting::CpuGroups::nodes),
      flag("--per-thread", "A line for each thread of -p or -t", options.table.per_thread),
      flag("--per-process", "Also show each process's counts when it exits", options.at_exit),
      flag("--per-switch", "Also show a thread's counts whenever it leaves a CPU", options.at_switch),
      flag("--no-merge", "A line for each kind of core, and each instance of an uncore PMU", options.table.merge,
           false),
      flag("--hybrid-merge", "Add those up, which is the default", options.table.merge),
      flag("--no-scale", "Do not scale up the counts of events that took turns", options.table.scale, false),
  };
}

std::vector<Option> stat_output_options(StatArguments& arguments) {
  return {
      choice("--format", {"text", "json", "csv"}, "How to print (default: by the ending of -o, or text)",
             arguments.format),
      newer(action("-j,--json-output", "The same as --format json, whose fields are not perf's",
                   [&arguments] { arguments.format = "json"; })),
      parsed("-x,--field-separator", "SEPARATOR", "Print the fields of 'perf stat -x', with this between them",
             [&arguments](const std::string& value) -> Result<> {
               if (value.empty()) return fail("the separator is empty");
               arguments.separator = value == "\\t" ? "\t" : value;
               return {};
             }),
      newer(flag("--metric-only", "Print the metrics without the counts", arguments.options.metrics_only)),
      text("-o,--output", "FILE", "Print there instead of to standard error; - is standard output",
           arguments.output_path),
      flag("--append", "Add to the end of that file", arguments.append),
  };
}

}  // namespace

Command stat_command() {
  const auto arguments = std::make_shared<StatArguments>();
  Command command{
      .name = "stat",
      .summary = "Count events in a program or the system",
      .synopsis = "[OPTIONS] [[--] COMMAND...]",
      .description =
          "Counts events in a command and all that it starts, in running processes, or on CPUs. With no target it "
          "counts the whole system until Ctrl-C. It exits with the command's status.",
      .examples =
          {
              {"scorch stat -- ./app", "CPU time, faults, GHz, instructions per cycle and branch misses."},
              {"scorch stat -r 10 -e '{cycles,instructions}:u' -- ./app",
               "Two events counted together at user level, with their mean and spread over ten runs."},
              {"scorch stat --topdown -M ipc,cache -- ./app",
               "What holds the core back, and how often the caches miss."},
              {"scorch stat -a -A -I 1000 -e context-switches", "Each CPU's switches, every second."},
              {"scorch stat --per-process -e task-clock -- make", "The CPU time of each process of a build."},
          },
      .operands = Command::Operands::program,
      .run = [arguments](const std::vector<std::string>& program) { return run_stat_command(*arguments, program); },
  };
  counting::StatOptions& options = arguments->options;
  command.add(event_options("What to count, such as cycles,{cs,faults}:u. See 'scorch list'", options.event_lists,
                            options.filters));
  command.add(metric_options(options.metrics));
  command.add(level_options(options.level));
  command.add(stat_counting_options(*arguments));
  command.add(target_options(options.target));
  command.add_alias("--for-each-cgroup", "--cgroup");
  command.add({delay_option(options.target)});
  command.add(stat_output_options(*arguments));
  return command;
}

}  // namespace scorch::cli
