#include <unistd.h>

#include <algorithm>
#include <memory>

#include "apps/cli/browsing.h"
#include "apps/cli/command.h"
#include "apps/cli/messages.h"
#include "apps/cli/sampling_options.h"
#include "apps/cli/target_options.h"
#include "apps/cli/text_destination.h"
#include "apps/top/event_numbers.h"
#include "apps/top/loops.h"
#include "apps/top/session.h"
#include "base/file.h"
#include "base/text.h"
#include "perf/kernel/core_kinds.h"
#include "views/tui/terminal.h"

namespace scorch::cli {
namespace {

struct TopOptions {
  SamplingOptions sampling{
      .capture = {.stacks = capture::StackMode::none, .runtimes = true, .bpf = capture::BpfUse::where_allowed}};
  top::SessionOptions session;
  top::Settings settings;
  uint64_t iterations = 0;
  std::string format = "text";
  bool stdio = false;
  bool dump_symbols = false;
};

/// The kinds of core of one event do not count as several, and nor do the events that only metrics need.
bool has_several_events(const capture::CaptureOptions& capture) {
  std::vector<kernel::EventSpec> specs(capture.events.size());
  std::ranges::transform(capture.events, specs.begin(), &capture::EventRequest::spec);
  specs.resize(specs.size() - capture.metrics.added_events.size());
  const std::vector<size_t> firsts = kernel::first_parts(specs);
  for (size_t index = 1; index < specs.size(); ++index) {
    if (!specs[index].core_kind || firsts[index] != 0) return true;
  }
  return false;
}

Result<> check_top_options(const TopOptions& options) {
  if (options.session.hide_kernel && options.session.hide_user) return fail_usage("-K and -U together hide everything");
  if (options.settings.delay_seconds > top::Settings::most_delay_seconds) {
    return fail_usage("-d is at most {} seconds", top::Settings::most_delay_seconds);
  }
  if (options.settings.ranking.weighted && !has_several_events(options.session.capture)) {
    return fail_usage("--weighted needs two events or more, as in -e cache-misses,cache-references");
  }
  if (options.format == "json" && (options.dump_symbols || !options.settings.symbol.empty())) {
    return fail_usage("-D and --sym-annotate print text, so they do not go with --format json");
  }
  const std::string& vmlinux = options.session.reading.vmlinux;
  if (!vmlinux.empty()) SCORCH_TRY(open_regular_file(vmlinux));
  return {};
}

Result<ExitStatus> run_top(TopOptions& options, const std::vector<std::string>& command) {
  for (std::string& list : options.sampling.event_lists) {
    list = top::with_event_names(list);
  }
  if (options.sampling.stacks_given && !command.empty() && (command[0] == "0" || command[0] == "1")) {
    return fail_usage("-g takes call stacks, and no value. To put the events in one group, use --group");
  }
  if (options.settings.symbol.find(',') != std::string::npos && analysis::parse_keys(options.settings.symbol)) {
    return fail_usage("-s names a function to annotate. To group the rows in another way, press g on the screen");
  }
  SCORCH_TRY(complete_target(options.sampling.capture.target, command, WithoutTarget::whole_system));
  // Without its stack, every wait would only be in the scheduler.
  if (options.sampling.capture.wall && !options.sampling.stacks_given)
    options.sampling.capture.stacks = capture::StackMode::dwarf;
  SCORCH_ASSIGN(options.session.capture, complete_sampling(options.sampling));
  SCORCH_TRY(check_top_options(options));
  const bool json = options.format == "json";
  options.session.say = say;
  options.session.interactive = !options.stdio && !json && tui::Terminal::available();

  options.settings.ranking.times = options.session.interactive;

  SCORCH_ASSIGN(Output output, Output::create("-"));
  SCORCH_ASSIGN(const auto session, top::Session::start(options.session));
  options.settings.ranking.prefer_calls(*session->counts());
  if (options.session.interactive) {
    SCORCH_TRY(top::run_on_screen(*session, options.settings, options.iterations));
  } else {
    const top::PrintOptions printing{options.iterations, json, terminal_style(STDOUT_FILENO)};
    if (const auto ending = top::run_printing(*session, options.settings, printing, output)) say(*ending);
  }
  if (const auto ending = session->stop()) say(*ending);
  if (options.dump_symbols) session->write_symbols(output);
  SCORCH_TRY(output.finish());
  return ExitStatus::done;
}

std::vector<Option> top_view_options(TopOptions& options) {
  top::Settings& settings = options.settings;
  return {
      seconds("-d,--delay", "SECONDS", "Time between refreshes (default: 2)", settings.delay_seconds,
              top::Settings::least_delay_seconds),
      flag("-z,--zero", "Clear the counts at each refresh; otherwise they decay by 1/8", settings.zero),
      count("-E,--entries", "N", "Show this many rows (default: all on a screen, 20 as text)",
            settings.ranking.most_rows, 1),
      count("-f,--count-filter", "N", "Hide rows with fewer samples", settings.ranking.least_samples),
      flag("-K,--hide_kernel_symbols", "Leave out samples in the kernel", options.session.hide_kernel),
      flag("-U,--hide_user_symbols", "Leave out samples in user code", options.session.hide_user),
      flag("--weighted", "Rank by c1 x ... x c(n-1) / (cn + 1), where c are the events' samples",
           settings.ranking.weighted),
      flag("-v,--verbose", "Show each function's address", settings.ranking.addresses),
      text("--sym-annotate", "SYMBOL", "Annotate this function", settings.symbol),
      browsing_source_option(options.session.annotating),
      text("-k,--vmlinux", "FILE", "The kernel's image, for its names, lines and code",
           options.session.reading.vmlinux),
      flag("-D,--dump-symtab", "At the end, print the symbols of each binary that has samples", options.dump_symbols),
      flag("--stdio", "Print one table per refresh, as for a pipe", options.stdio),
      count("--iterations", "N", "Stop after this many refreshes", options.iterations, 1),
      choice("--format", {"text", "json"}, "json prints one line per refresh, with every row", options.format),
  };
}

Option& option_called(Command& command, std::string_view names) {
  return *std::ranges::find(command.options, names, &Option::names);
}

/// The spellings of kerneltop and of the first perf top.
void add_older_spellings(Command& command, TopOptions& options) {
  command.add_alias("-s,--symbol", "--sym-annotate");
  command.add_alias("--event_id", "--event");
  command.add_alias("--dump_symtab", "--dump-symtab");
  command.add_alias("--mmap_pages", "--mmap-pages");
  command.add_alias("--CPU", "--cpu");

  Option& filter = option_called(command, "--filter");
  filter.help += ". A number is the same as -f";
  filter.action = [&options, on_condition = std::get<Option::OnValue>(filter.action)](const std::string& value) {
    const std::optional<uint64_t> samples = parse_integer<uint64_t>(value);
    if (samples) options.settings.ranking.least_samples = *samples;
    return samples ? Result<>() : on_condition(value);
  };

  bool& inherit = options.sampling.capture.target.inherit;
  option_called(command, "-i,--no-inherit").names = "--no-inherit";
  command.add(
      {action("-i", "The same as --no-inherit",
              [&inherit] {
                inherit = false;
                warn(
                    "-i leaves out threads and children that start later. The first perf top's -i is now the default.");
              }),
       newer(flag("--inherit", "Follow threads and children that start later, which is the default", inherit))});
}

}  // namespace

Command top_command() {
  const auto options = std::make_shared<TopOptions>();
  Command command{
      .name = "top",
      .summary = "Show where time goes right now",
      .synopsis = "[OPTIONS] [-p PIDS | -t TIDS | -C CPUS] [-- COMMAND...]",
      .description =
          "Shows the hottest functions of the whole system, or of a target, and keeps them up to date. Enter annotates "
          "a function and ? lists the keys. Callers and the flame graph need call stacks, which -g takes.",
      .examples = {{"scorch top", "Watch the whole system"},
                   {"scorch top -g -p 812", "Watch a process and all that it starts, with call stacks"},
                   {"scorch top -e cache-misses,cache-references --weighted", "Rank functions by their miss ratio"},
                   {"scorch top -z -d 10 --iterations 6 --format json", "Log one minute, ten seconds a line"}},
      .operands = Command::Operands::program,
      .run = [options](const std::vector<std::string>& operands) { return run_top(*options, operands); }};
  command.add(target_options(options->sampling.capture.target));
  command.add(sampling_options(options->sampling));
  command.add(top_view_options(*options));
  add_older_spellings(command, *options);
  return command;
}

}  // namespace scorch::cli
