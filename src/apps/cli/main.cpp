#include <algorithm>
#include <clocale>
#include <csignal>
#include <new>

#include "apps/cli/command.h"
#include "apps/cli/foreign_commands.h"
#include "apps/cli/help.h"
#include "apps/cli/messages.h"
#include "apps/cli/parse_arguments.h"
#include "base/output.h"
#include "base/text.h"

namespace scorch::cli {
namespace {

Result<ExitStatus> print_text(const std::string& text) {
  SCORCH_ASSIGN(Output output, Output::create("-"));
  output.write(text);
  SCORCH_TRY(output.finish());
  return ExitStatus::done;
}

/// Programs that run perf, such as Hotspot, look for these very lines before they offer a feature.
std::string version_text(bool with_build_options) {
  std::string text = "scorch " SCORCH_VERSION "\n";
  if (!with_build_options) return text;
  for (const std::string_view feature : {"dwarf", "libtraceevent", "zstd"}) {
    text += fmt::format("{:>22}: [ on  ]\n", feature);
  }
  return text;
}

Result<ExitStatus> run_command(const Command& command, std::vector<std::string> words) {
  SCORCH_ASSIGN(const Invocation invocation, parse_arguments(command, std::move(words)));
  return invocation.wants_help ? print_text(command_help(command)) : command.run(invocation.operands);
}

Result<ExitStatus> dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    SCORCH_TRY(print_text(overview_help(commands)));
    return ExitStatus::usage;
  }
  if (words[0] == "--version" || words[0] == "version" || words[0] == "-v") {
    return print_text(version_text(words.back() == "--build-options"));
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) return print_text(overview_help(commands));
    words = {words[1], "--help"};
  }

  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end()) return fail_usage("{}", unknown_command_message(words[0], commands));

  auto status = run_command(*command, {words.begin() + 1, words.end()});
  if (!status && status.error().is_usage) {
    std::string& message = status.error().message;
    message += fmt::format("{} See 'scorch {} --help'.", message.ends_with('.') || message.ends_with('?') ? "" : ".",
                           command->name);
  }
  return status;
}

/// A handler, unlike SIG_IGN, is not handed down to the programs that scorch starts.
void turn_signal_into_error(int number) {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

ExitStatus run(std::span<char*> arguments) {
  // For the width of characters only: numbers read and print the same everywhere.
  if (std::setlocale(LC_CTYPE, "") == nullptr) std::setlocale(LC_CTYPE, "C.UTF-8");
  turn_signal_into_error(SIGPIPE);
  turn_signal_into_error(SIGXFSZ);

  std::vector<std::string> words(arguments.begin(), arguments.end());
  if (!words.empty() && base_name(words[0]) == "pmcstat") {
    words[0] = "pmcstat";
  } else if (!words.empty()) {
    words.erase(words.begin());
  }

  try {
    const Result<ExitStatus> status = dispatch(std::move(words));
    if (status) return *status;
    say(status.error().message);
    return status.error().is_usage ? ExitStatus::usage : ExitStatus::failed;
  } catch (const std::bad_alloc&) {
    say("out of memory. Raise the limit, or ask for less: fewer threads with -j, or a part of the time with --time.");
    return ExitStatus::failed;
  }
}

}  // namespace
}  // namespace scorch::cli

int main(int argc, char** argv) {
  return static_cast<int>(scorch::cli::run({argv, static_cast<size_t>(argc)}));
}
