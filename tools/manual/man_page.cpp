#include <fmt/format.h>

#include "base/text.h"
#include "manual/completion.h"
#include "manual/manual.h"

namespace scorch::manual {
namespace {

constexpr std::string_view man_opening = R"(.nh
.ad l
.SH NAME
scorch \- a fast CPU and PMU profiler for Linux
.SH SYNOPSIS
.B scorch
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
scorch samples and counts what programs and the kernel do, and shows where the time goes.
It reads and writes perf's file format, and spells its options as perf does.
Data goes to standard output; progress, warnings and errors go to standard error.
.SH COMMANDS
)";

constexpr std::string_view man_closing = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Failed, with a message that names the cause and the fix.
.TP
.B 2
Wrong usage.
.TP
.B 3
.B scorch diff \-\-fail\-above
found a regression.
.PP
When they run a command,
.B record
and
.B stat
exit with its status, with 128 plus its signal, or with 127 if it was not found.
.B scorch pmcstat
uses the codes of
.BR sysexits.h (3).
.SH ENVIRONMENT
.TP
.B DEBUGINFOD_URLS
Servers to ask for missing debug files.
.TP
.BR SCORCH_USER ", " SCORCH_PASSWORD_FILE ", " SCORCH_PASSWORD
Credentials for ClickHouse.
.TP
.B SCORCH_CA_FILE
Certificate authorities for ClickHouse, in place of the system's.
.TP
.B SCORCH_TIMEOUT
Seconds without a byte from ClickHouse before a request fails.
.SH SEE ALSO
.BR perf (1),
.BR perf_event_open (2),
and the guides in the folder share/doc/scorch of the installation.
)";

/// One line of roff that prints as `text`, in characters that can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char character : text) {
    if (character == '\\') {
      out += "\\e";
    } else if (character == '-') {
      out += "\\-";
    } else if (character == '\'') {
      out += "\\(aq";
    } else if (character == '`') {
      out += "\\(ga";
    } else if (character == '\n') {
      out += ' ';
    } else {
      out += character;
      // Long lists such as a|b|c may break.
      if (character == '|') out += "\\:";
    }
  }
  return out;
}

std::string man_option(const cli::Option& option) {
  std::string label = fmt::format("\\fI{}\\fR", roff(option.names));
  if (!is_positional(option)) {
    label = fmt::format("\\fB{}\\fR", roff(fmt::format("{}", fmt::join(split(option.names, ','), ", "))));
    const std::string value = fmt::format("\\fI{}\\fR", roff(option.value_name));
    if (!option.value_name.empty()) label += option.value_optional ? " [" + value + "]" : " " + value;
  }
  return fmt::format(".TP\n{}\n{}\n", label, roff(option.help));
}

std::string man_section(const cli::Command& command) {
  std::string out = fmt::format(".SH scorch {0}\n\\fBscorch {0}\\fR {1}\n", roff(command.name), roff(command.synopsis));
  for (const std::string_view paragraph :
       split(command.description.empty() ? command.summary : command.description, '\n')) {
    if (!trimmed(paragraph).empty()) out += fmt::format(".PP\n{}\n", roff(trimmed(paragraph)));
  }
  if (!command.options.empty()) out += ".SS Options\n";
  for (const cli::Option& option : command.options) {
    out += man_option(option);
  }
  if (!command.examples.empty()) out += ".SS Examples\n";
  for (const cli::Example& example : command.examples) {
    out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(example.command_line), roff(example.effect));
  }
  return out;
}

}  // namespace

std::string man_page(std::span<const cli::Command> commands) {
  std::string out = ".TH SCORCH 1 \"\" \"scorch " MANUAL_VERSION "\" \"User Commands\"\n";
  out += man_opening;
  for (const cli::Command& command : commands) {
    out += fmt::format(".TP 12\n\\fB{}\\fR\n{}\n", roff(command.name), roff(command.summary));
  }
  for (const cli::Command& command : commands) {
    out += man_section(command);
  }
  return out += man_closing;
}

}  // namespace scorch::manual
