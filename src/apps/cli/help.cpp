#include "apps/cli/help.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/wrapping.h"

namespace scorch::cli {
namespace {

constexpr size_t help_width = 80;
constexpr size_t help_column = 26;

/// Fills lines that start at `indent`. The first line is taken to be there already.
std::string wrapped(std::string_view text, size_t indent) {
  return fmt::format("{}", fmt::join(wrap_words(text, help_width - indent), '\n' + std::string(indent, ' ')));
}

std::string help_row(const std::string& label, std::string_view text, size_t column) {
  const std::string start = "  " + label;
  const bool fits = start.size() + 2 <= column;
  return (fits ? padded(start, column) : start + '\n' + std::string(column, ' ')) + wrapped(text, column) + '\n';
}

std::string option_label(const Option& option) {
  if (!option.names.starts_with('-')) return option.names;
  std::string label = fmt::format("{}", fmt::join(split(option.names, ','), ", "));
  if (option.value_name.empty()) return label;
  return label + (option.value_optional ? " [" + option.value_name + "]" : " " + option.value_name);
}

}  // namespace

std::string overview_help(std::span<const Command> commands) {
  std::string out = "scorch: a fast profiler for Linux\n\nUsage: scorch COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) {
    out += help_row(command.name, command.summary, 16);
  }
  return out +
         "\nStart with:\n  scorch record -- ./app\n  scorch report\n\n"
         "'scorch COMMAND --help' shows a command's options and examples.\n";
}

std::string command_help(const Command& command) {
  std::string out = fmt::format("Usage: scorch {} {}\n\n", command.name, command.synopsis);
  for (const std::string_view paragraph :
       split(command.description.empty() ? command.summary : command.description, '\n')) {
    out += wrapped(paragraph, 0) + '\n';
  }
  out += "\nOptions:\n";
  for (const Option& option : command.options) {
    out += help_row(option_label(option), option.help, help_column);
  }
  if (!command.examples.empty()) out += "\nExamples:\n";
  for (const Example& example : command.examples) {
    out += fmt::format("  {}\n      {}\n", example.command_line, wrapped(example.effect, 6));
  }
  return out;
}

}  // namespace scorch::cli
