#include <fmt/format.h>

#include "base/shell_word.h"
#include "base/text.h"
#include "manual/completion.h"
#include "manual/manual.h"

namespace scorch::manual {
namespace {

/// The part that is the same whatever the commands. It needs nothing from the bash-completion package.
constexpr std::string_view bash_logic = R"bash(
# Offers those of the newline-separated words that begin with what was typed after the last comma or brace.
_scorch_offer() {
  local typed=${current##*[,\{]} word
  while IFS= read -r word; do
    [[ $word == "$typed"* ]] && COMPREPLY+=("${current%"$typed"}$word")
  done <<<"$1"
}

_scorch_paths() {
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}

_scorch_value() {
  case $1 in
    file) _scorch_paths -f ;;
    folder) _scorch_paths -d ;;
    program) _scorch_paths -c ;;
    events) _scorch_offer "$("${words[0]/#\~/$HOME}" list --raw-dump 2>/dev/null)" ;;
    processes) _scorch_offer "$(cd /proc && printf '%s\n' [0-9]*)" ;;
    choice\ *) _scorch_offer "$(tr ' ' '\n' <<<"${1#choice }")" ;;
  esac
}

# Completes an option, its value, or an operand of the command in words[1].
_scorch_arguments() {
  local options operand index awaited= operands=0 ended=
  local -A values=() optional=()
  _scorch_describe "${words[1]}"
  for ((index = 2; index < ${#words[@]} - 1; index++)); do
    local word=${words[index]}
    if [[ $awaited && ! (${optional[${words[index - 1]}]-} && $word == -*) ]]; then
      awaited=
    elif [[ $word == -* && ! $ended ]]; then
      awaited=${values[$word]-}
      [[ $word == -- ]] && ended=1
    elif [[ $operand == program ]]; then
      ended=1
      operands=1
    fi
  done

  if [[ $awaited && $current != -* ]]; then
    _scorch_value "$awaited"
  elif [[ $current == --*=* && ! $ended ]]; then
    local name=${current%%=*}
    current=${current#*=}
    _scorch_value "${values[$name]-}"
  elif [[ $current == -* && ! $ended ]]; then
    _scorch_value "choice $options --help"
  elif ((operands)); then
    _scorch_value file
  else
    _scorch_value "$operand"
  fi
}

_scorch() {
  # Bash's own words end at colons and equals signs, which event names and options hold.
  local line=${COMP_LINE:0:COMP_POINT} words current
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  # Under the name pmcstat, the program is that one command.
  [[ ${words[0]##*/} == pmcstat ]] && words=("${words[0]%pmcstat}scorch" pmcstat "${words[@]:1}")
  current=${words[-1]#[\'\"]}
  COMPREPLY=()
  if ((${#words[@]} <= 2)) || [[ ${words[1]} == help ]]; then
    _scorch_value "choice $(_scorch_commands) help --help --version"
  else
    _scorch_arguments
  fi
  if [[ $current == *:* && $COMP_WORDBREAKS == *:* && ${words[-1]} != [\'\"]* ]]; then
    COMPREPLY=("${COMPREPLY[@]#"${current%:*}:"}")
  fi
}

complete -F _scorch scorch pmcstat
)bash";

std::string bash_value(const cli::Option& option) {
  switch (value_kind(option)) {
    case ValueKind::choice:
      return shell_word(fmt::format("choice {}", fmt::join(option.choices, " ")));
    case ValueKind::file:
      return "file";
    case ValueKind::folder:
      return "folder";
    case ValueKind::events:
      return "events";
    case ValueKind::processes:
      return "processes";
    default:
      return "other";
  }
}

std::string bash_description(const cli::Command& command) {
  std::vector<std::string_view> names;
  std::string operand = command.operands == cli::Command::Operands::declared ? "" : "program";
  std::string tables;
  for (const cli::Option& option : command.options) {
    if (is_positional(option)) {
      if (operand.empty()) operand = bash_value(option);
      continue;
    }
    for (const std::string_view name : split(option.names, ',')) {
      names.push_back(name);
      if (value_kind(option) != ValueKind::none)
        tables += fmt::format("      values[{}]={}\n", name, bash_value(option));
      if (option.value_optional) tables += fmt::format("      optional[{}]=1\n", name);
    }
  }
  return fmt::format("    {})\n      options='{}'\n      operand={}\n{}      ;;\n", command.name, fmt::join(names, " "),
                     operand, tables);
}

}  // namespace

std::string bash_completion(std::span<const cli::Command> commands) {
  std::string names;
  std::string descriptions;
  for (const cli::Command& command : commands) {
    names += " " + command.name;
    descriptions += bash_description(command);
  }
  return fmt::format(
      "# bash completion for scorch, generated from its option definitions.\n\n"
      "_scorch_commands() {{\n  echo{}\n}}\n\n_scorch_describe() {{\n  case $1 in\n{}  esac\n}}\n{}",
      names, descriptions, bash_logic);
}

}  // namespace scorch::manual
