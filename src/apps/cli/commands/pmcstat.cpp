#include "apps/pmcstat/pmcstat.h"

#include "apps/cli/command.h"
#include "apps/cli/messages.h"
#include "apps/pmcstat/arguments.h"

namespace scorch::cli {
namespace {

Result<ExitStatus> run_pmcstat(const std::vector<std::string>& words) {
  const Result<> done = pmcstat::run(words, warn, say);
  if (done) return ExitStatus::done;
  say(done.error().message + (done.error().is_usage ? ". See 'scorch pmcstat --help'." : ""));
  return static_cast<ExitStatus>(pmcstat::exit_status(done.error()));
}

}  // namespace

Command pmcstat_command() {
  Command command{
      .name = "pmcstat",
      .summary = "Count and sample with the command line of FreeBSD's pmcstat",
      .synopsis = "[FLAGS] [COMMAND [ARGUMENTS]]",
      .description =
          "FreeBSD's pmcstat on Linux counters; a link named pmcstat runs it too. -c, -n, -C, -d, -N, -E and -W apply "
          "to the events that follow them. An event is NAME[,QUALIFIER...], with any name from 'scorch list'. Exit "
          "codes are those of sysexits.h, whatever the command's own.",
      .examples = {{"scorch pmcstat -w 1 -p instructions ./app", "Print the count of each second"},
                   {"scorch pmcstat -n 1000000 -P cpu-clock -O log ./app", "Log a sample every millisecond"},
                   {"scorch pmcstat -R log -z 8 -G graph", "Write who called the sampled functions"},
                   {"scorch pmcstat -S unhalted-cycles -T -w 1", "Watch the whole system"}},
      .operands = Command::Operands::unparsed,
      .run = run_pmcstat};
  for (const pmcstat::Flag& flag : pmcstat::all_flags()) {
    Option option{
        .names = {'-', flag.letter}, .value_name = std::string(flag.value_name), .help = std::string(flag.help)};
    if (!flag.value_name.empty()) option.action = Option::OnValue();
    command.options.push_back(std::move(option));
  }
  return command;
}

}  // namespace scorch::cli
