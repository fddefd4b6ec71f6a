// A command and its options, as data. Parsing, help, the man page and the completions are all made from these.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"

namespace scorch::cli {

/// The process's exit status. An error that a command returns gives `failed`, or `usage` if it says so.
enum class ExitStatus : int { done = 0, failed = 1, usage = 2, regression = 3 };

struct Option {
  /// A flag's action.
  using OnFlag = std::function<void()>;
  /// Called for each use, in command-line order. Its error is shown as wrong usage, after the option's name.
  using OnValue = std::function<Result<>(const std::string&)>;

  /// "-i,--input". Without a dash, the name of a positional argument.
  std::string names;
  /// "FILE"; empty for a flag. FILE and DIR complete as paths.
  std::string value_name;
  std::string help;
  std::variant<OnFlag, OnValue> action;
  /// If not empty, the only values allowed. They are in lower case, and may be typed in any.
  std::vector<std::string> choices;
  /// The value may be left out, and then `action` gets an empty one.
  bool value_optional = false;
  /// The next word is such an optional value only if it is a number, with or without a unit.
  bool optional_is_number = false;
  /// The numbers that follow are further values, as `-p $(pgrep app)` gives them.
  bool takes_more_numbers = false;
  /// Scripts may abbreviate a long option to any unique start. One that came after the first release leaves such an
  /// abbreviation to the option that had it.
  bool is_newer = false;
};

Option flag(std::string names, std::string help, bool& target, bool value = true);
Option text(std::string names, std::string value_name, std::string help, std::string& target);
Option choice(std::string names, std::vector<std::string> choices, std::string help, std::string& target);
/// Comma-separated, and it may be given several times.
Option list(std::string names, std::string value_name, std::string help, std::vector<std::string>& target);
Option percentage(std::string names, std::string help, double& target);
/// A length of time of at least `least` seconds. `value_name` is SECONDS or MS, and so the unit of a bare number.
Option seconds(std::string names, std::string value_name, std::string help, double& target, double least);
Option action(std::string names, std::string help, Option::OnFlag on_flag);
Option parsed(std::string names, std::string value_name, std::string help, Option::OnValue action);

/// Sets `Option::is_newer`.
Option newer(Option option);

Result<uint64_t> parse_count(const std::string& value, uint64_t least, uint64_t most);

template <class Integer>
Option count(std::string names, std::string value_name, std::string help, Integer& target, uint64_t least = 0,
             uint64_t most = std::numeric_limits<Integer>::max()) {
  return parsed(std::move(names), std::move(value_name), std::move(help),
                [&target, least, most](const std::string& value) {
                  return parse_count(value, least, most).map([&](uint64_t n) { target = static_cast<Integer>(n); });
                });
}

struct Example {
  std::string command_line;
  std::string effect;
};

/// Options point into state that `run` owns, usually through a shared pointer that it captures.
struct Command {
  std::string name;
  /// One line, for the list of commands.
  std::string summary;
  /// What follows "scorch NAME" in the usage line.
  std::string synopsis;
  std::string description;
  std::vector<Option> options;
  std::vector<Example> examples;

  enum class Operands : uint8_t {
    /// Only the positional arguments among `options`.
    declared,
    /// From the first word that is no option, or from "--", the rest is a program to run.
    program,
    /// Nothing is parsed: `run` gets every word. `options` then only documents.
    unparsed,
  };
  Operands operands = Operands::declared;

  std::function<Result<ExitStatus>(const std::vector<std::string>& operands)> run;

  void add(std::vector<Option> more);
  /// Gives the option whose last name is `existing` further `names`.
  void add_alias(std::string names, std::string_view existing);
};

/// One per file in `commands/`, each of which defines `Command FILENAME_command()`.
std::vector<Command> all_commands();

}  // namespace scorch::cli
