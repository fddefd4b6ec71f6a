#include <fmt/format.h>

#include "base/shell_word.h"
#include "base/text.h"
#include "manual/completion.h"
#include "manual/manual.h"

namespace scorch::manual {
namespace {

constexpr std::string_view zsh_opening = R"zsh(#compdef scorch pmcstat
# zsh completion for scorch, generated from its option definitions.

_scorch_events() {
  local -a events=(${(f)"$(${~scorch_path} list --raw-dump 2>/dev/null)"})
  compset -P '*[,{]'
  _wanted events expl event compadd -q -S , -a events
}

_scorch_program() {
  if [[ $words[1] == -- ]]; then
    shift words
    ((CURRENT--))
  fi
  _normal
}

# Under the name pmcstat, the program is that one command.
if [[ $words[1]:t == pmcstat ]]; then
  words=(${words[1]%pmcstat}scorch pmcstat "${(@)words[2,-1]}")
  ((CURRENT++))
fi
local scorch_path=$words[1]
)zsh";

constexpr std::string_view zsh_dispatch = R"zsh(
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))

case $words[1] in
)zsh";

/// Brackets and colons delimit the parts of a specification.
std::string zsh_escaped(std::string_view text) {
  std::string out;
  for (const char character : text) {
    if (std::string_view("[]:\\").find(character) != std::string_view::npos) out += '\\';
    out += character == '\n' ? ' ' : character;
  }
  return out;
}

std::string zsh_action(const cli::Option& option) {
  switch (value_kind(option)) {
    case ValueKind::choice:
      return fmt::format("({})", fmt::join(option.choices, " "));
    case ValueKind::file:
      return "_files";
    case ValueKind::folder:
      return "_files -/";
    case ValueKind::events:
      return "_scorch_events";
    case ValueKind::processes:
      return "_pids";
    default:
      return " ";
  }
}

std::vector<std::string> zsh_specifications(const cli::Option& option) {
  if (is_positional(option)) {
    // An operand that may be anything would also claim a word that begins an option.
    const std::string action = value_kind(option) == ValueKind::other ? "_guard '^-*' operand" : zsh_action(option);
    return {fmt::format(":{}:{}", zsh_escaped(option.names), action)};
  }
  std::vector<std::string> specifications;
  for (const std::string_view name : split(option.names, ',')) {
    if (value_kind(option) == ValueKind::none) {
      specifications.push_back(fmt::format("*{}[{}]", name, zsh_escaped(option.help)));
      continue;
    }
    specifications.push_back(fmt::format("*{}{}[{}]{}{}:{}", name, name.starts_with("--") ? '=' : '+',
                                         zsh_escaped(option.help), option.value_optional ? "::" : ":",
                                         zsh_escaped(option.value_name), zsh_action(option)));
  }
  return specifications;
}

std::string zsh_case(const cli::Command& command) {
  std::vector<std::string> specifications{"--help[Show the options and examples]"};
  for (const cli::Option& option : command.options) {
    const std::vector<std::string> more = zsh_specifications(option);
    specifications.insert(specifications.end(), more.begin(), more.end());
  }
  if (command.operands != cli::Command::Operands::declared)
    specifications.emplace_back("(-)*::command:_scorch_program");

  std::string out = fmt::format("  {})\n    _arguments -s -S", command.name);
  for (const std::string& specification : specifications) {
    out += " \\\n      " + shell_word(specification);
  }
  return out + "\n    ;;\n";
}

}  // namespace

std::string zsh_completion(std::span<const cli::Command> commands) {
  std::string out(zsh_opening);
  out += "local -a subcommands=(\n";
  for (const cli::Command& command : commands) {
    out += fmt::format("  {}\n", shell_word(command.name + ":" + command.summary));
  }
  out += ")\n";
  out += zsh_dispatch;
  for (const cli::Command& command : commands) {
    out += zsh_case(command);
  }
  return out + "esac\n";
}

}  // namespace scorch::manual
