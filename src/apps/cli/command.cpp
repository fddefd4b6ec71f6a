#include "apps/cli/command.h"

#include <algorithm>
#include <cassert>
#include <iterator>

#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"

namespace scorch::cli {

Option flag(std::string names, std::string help, bool& target, bool value) {
  return {.names = std::move(names), .help = std::move(help), .action = Option::OnFlag([&target, value] {
                                                                target = value;
                                                              })};
}

Option newer(Option option) {
  option.is_newer = true;
  return option;
}

Option parsed(std::string names, std::string value_name, std::string help, Option::OnValue action) {
  return {.names = std::move(names),
          .value_name = std::move(value_name),
          .help = std::move(help),
          .action = std::move(action)};
}

Option text(std::string names, std::string value_name, std::string help, std::string& target) {
  return parsed(std::move(names), std::move(value_name), std::move(help), [&target](const std::string& value) {
    target = value;
    return Result<>();
  });
}

Option choice(std::string names, std::vector<std::string> choices, std::string help, std::string& target) {
  std::string value_name;
  for (const std::string& name : choices) {
    value_name += value_name.empty() ? name : "|" + name;
  }
  Option option = text(std::move(names), std::move(value_name), std::move(help), target);
  option.choices = std::move(choices);
  return option;
}

Option list(std::string names, std::string value_name, std::string help, std::vector<std::string>& target) {
  return parsed(std::move(names), std::move(value_name), std::move(help), [&target](const std::string& value) {
    for (const std::string_view item : split_list(value)) {
      target.emplace_back(item);
    }
    return Result<>();
  });
}

Option percentage(std::string names, std::string help, double& target) {
  return parsed(std::move(names), "PERCENT", std::move(help), [&target](const std::string& value) -> Result<> {
    const std::optional<double> number = parse_percentage(value);
    if (!number || *number < 0) return fail("'{}' is not a number of 0 or more", value);
    target = *number;
    return {};
  });
}

Option seconds(std::string names, std::string value_name, std::string help, double& target, double least) {
  const double bare_unit = value_name == "MS" ? 1e-3 : 1;
  return parsed(std::move(names), std::move(value_name), std::move(help),
                [&target, least, bare_unit](const std::string& value) -> Result<> {
                  constexpr double longest = 1e9;
                  const std::optional<double> length = parse_seconds(value, bare_unit);
                  if (!length || *length < least) {
                    return fail("'{}' is not a time of {} or more, such as 10s or 500ms", value, least / bare_unit);
                  }
                  target = std::min(*length, longest);
                  return {};
                });
}

Option action(std::string names, std::string help, Option::OnFlag on_flag) {
  return {.names = std::move(names), .help = std::move(help), .action = std::move(on_flag)};
}

Result<uint64_t> parse_count(const std::string& value, uint64_t least, uint64_t most) {
  const std::optional<uint64_t> number = parse_whole_number(value);
  if (!number || *number < least) return fail("'{}' is not a whole number of {} or more", value, least);
  if (*number > most) return fail("{} is too large: the most is {}", value, most);
  return *number;
}

void Command::add(std::vector<Option> more) {
  options.insert(options.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void Command::add_alias(std::string names, std::string_view existing) {
  const auto found =
      std::ranges::find_if(options, [&](const Option& option) { return option.names.ends_with(existing); });
  assert(found != options.end());
  Option alias = newer(*found);
  alias.names = std::move(names);
  alias.help = fmt::format("The same as {}", existing);
  options.insert(found + 1, std::move(alias));
}

}  // namespace scorch::cli
