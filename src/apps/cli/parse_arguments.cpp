#include "apps/cli/parse_arguments.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>

#include "apps/cli/foreign_options.h"
#include "base/quantities.h"
#include "base/text.h"
#include "perf/kernel/spelling.h"

namespace scorch::cli {
namespace {

/// A command's options in the form that `getopt_long` takes.
class GetoptTable {
 public:
  static constexpr int help_code = 256;

  explicit GetoptTable(const Command& command) {
    // "+" stops at the first operand, "-" hands operands over in order, and ":" tells a missing value from a wrong
    // name.
    letters_ = command.operands == Command::Operands::program ? "+:" : "-:";
    for (const Option& option : command.options) {
      if (option.names.starts_with('-')) {
        add(option);
      } else {
        positionals_.push_back(&option);
      }
    }
    keep_older_abbreviations();
    for (const LongName& name : long_names_) {
      long_options_.push_back({name.text.c_str(), name.argument, nullptr, name.code});
    }
    long_options_.push_back({"help", no_argument, nullptr, help_code});
    long_options_.push_back({});
  }

  int next(std::vector<char*>& arguments) const {
    return getopt_long(static_cast<int>(arguments.size() - 1), arguments.data(), letters_.c_str(), long_options_.data(),
                       nullptr);
  }

  const Option* find(int code) const {
    const auto found = std::find_if(codes_.begin(), codes_.end(), [&](const auto& item) { return item.first == code; });
    return found == codes_.end() ? nullptr : found->second;
  }

  const std::vector<const Option*>& positionals() const { return positionals_; }

 private:
  struct LongName {
    std::string text;
    int argument;
    int code;
    bool is_newer = false;
  };

  /// getopt takes a whole name before an abbreviation, so each abbreviation that a newer option would make ambiguous
  /// becomes a whole name of the older option.
  void keep_older_abbreviations() {
    const std::vector<LongName> names = long_names_;
    for (const LongName& added : names) {
      for (size_t size = 1; added.is_newer && size < added.text.size(); ++size) {
        const std::string start = added.text.substr(0, size);
        const auto had_it = [&](const LongName& name) { return !name.is_newer && name.text.starts_with(start); };
        if (std::ranges::count_if(names, had_it) != 1) continue;
        const LongName& older = *std::ranges::find_if(names, had_it);
        long_names_.push_back({start, older.argument, older.code});
      }
    }
  }

  void add(const Option& option) {
    int argument = option.value_optional ? optional_argument : required_argument;
    if (std::holds_alternative<Option::OnFlag>(option.action)) argument = no_argument;
    const int long_code = help_code + 1 + static_cast<int>(codes_.size());
    codes_.emplace_back(long_code, &option);

    for (const std::string_view name : split(option.names, ',')) {
      if (name.starts_with("--")) {
        long_names_.push_back({std::string(name.substr(2)), argument, long_code, option.is_newer});
      } else {
        letters_ += name[1];
        letters_.append(static_cast<size_t>(argument), ':');
        codes_.emplace_back(name[1], &option);
      }
    }
  }

  std::string letters_;
  std::vector<LongName> long_names_;
  std::vector<::option> long_options_;
  std::vector<std::pair<int, const Option*>> codes_;
  std::vector<const Option*> positionals_;
};

std::string_view longest_name(const Option& option) {
  return split(option.names, ',').back();
}

Result<> apply_option(const Option& option, const std::string& typed) {
  if (const auto* on_flag = std::get_if<Option::OnFlag>(&option.action)) {
    (*on_flag)();
    return {};
  }
  const std::string value = option.choices.empty() ? typed : lower_case(trimmed(typed));
  const bool left_out = option.value_optional && value.empty();
  if (!left_out && !option.choices.empty() && std::count(option.choices.begin(), option.choices.end(), value) == 0) {
    return fail_usage("{}: '{}' is not one of {}", longest_name(option), typed, fmt::join(option.choices, ", "));
  }
  if (const Result<> taken = std::get<Option::OnValue>(option.action)(value); !taken) {
    return fail_usage("{}: {}", longest_name(option), taken.error().message);
  }
  return {};
}

bool is_number(const char* word) {
  return word != nullptr && parse_integer<uint32_t>(word).has_value();
}

/// As in perf, an optional value may also be the next word, unless that is an option.
std::string take_value(const Option& option, const std::vector<char*>& arguments) {
  if (optarg != nullptr) return optarg;
  const char* following = arguments[static_cast<size_t>(optind)];
  if (!option.value_optional || following == nullptr || following[0] == '-') return {};
  if (option.optional_is_number && !parse_whole_number(following) && !parse_size(following)) return {};
  ++optind;
  return following;
}

/// `word` is "-x", "--name" or "--name=value".
Result<> take_unknown_option(const Command& command, const std::string& word, const std::vector<char*>& arguments) {
  const std::string name = word.substr(0, word.find('='));
  if (const std::optional<ForeignOption> foreign = find_foreign_option(command.name, name)) {
    if (!foreign->advice.empty())
      return fail_usage("{} has no option {} here. {}", command.name, name, foreign->advice);
    if (foreign->takes_value && name == word && arguments[static_cast<size_t>(optind)] != nullptr) ++optind;
    return {};
  }
  std::vector<std::string> names;
  std::vector<std::string> continuations;
  for (const Option& option : command.options) {
    names.emplace_back(longest_name(option));
    if (name.starts_with("--") && names.back().starts_with(name)) continuations.push_back(names.back());
  }
  if (continuations.size() > 1) return fail_usage("{} could be any of {}", name, fmt::join(continuations, ", "));
  const std::string hint = name.starts_with("--") ? kernel::spelling_hint(name, names) : "";
  return fail_usage("unknown option {}{}{}", word, hint.empty() ? "" : ".", hint);
}

Result<> apply_positionals(const GetoptTable& table, const std::vector<std::string>& operands) {
  for (size_t index = 0; index < operands.size(); ++index) {
    if (index >= table.positionals().size()) return fail_usage("unexpected argument '{}'", operands[index]);
    SCORCH_TRY(apply_option(*table.positionals()[index], operands[index]));
  }
  return {};
}

}  // namespace

Result<Invocation> parse_arguments(const Command& command, std::vector<std::string> words) {
  if (command.operands == Command::Operands::unparsed) {
    const bool wants_help = !words.empty() && words[0] == "--help";
    return Invocation{.wants_help = wants_help, .operands = std::move(words)};
  }

  words.insert(words.begin(), command.name);
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  const GetoptTable table(command);
  Invocation invocation;
  optind = 0;
  for (int code = table.next(arguments); code != -1; code = table.next(arguments)) {
    const std::string& word = words[static_cast<size_t>(optind - 1)];
    if (const Option* option = table.find(code)) {
      SCORCH_TRY(apply_option(*option, take_value(*option, arguments)));
      while (option->takes_more_numbers && is_number(arguments[static_cast<size_t>(optind)])) {
        SCORCH_TRY(apply_option(*option, arguments[static_cast<size_t>(optind++)]));
      }
    } else if (code == 1) {
      invocation.operands.emplace_back(optarg);
    } else if (code == GetoptTable::help_code || (code == '?' && optopt == 'h')) {
      return Invocation{.wants_help = true};
    } else if (code == ':') {
      return fail_usage("{} needs a value", word);
    } else if (optopt > GetoptTable::help_code) {
      return fail_usage("{}: this option takes no value", word);
    } else {
      SCORCH_TRY(take_unknown_option(command, optopt > 0 ? fmt::format("-{:c}", optopt) : word, arguments));
    }
  }
  invocation.operands.insert(invocation.operands.end(), words.begin() + optind, words.end());

  if (command.operands == Command::Operands::declared) SCORCH_TRY(apply_positionals(table, invocation.operands));
  return invocation;
}

}  // namespace scorch::cli
