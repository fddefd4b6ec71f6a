#include "apps/cli/command.h"

#include <iterator>

#include "base/lists.h"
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

Option decimal(std::string names, std::string value_name, std::string help, double& target, double least) {
  return parsed(std::move(names), std::move(value_name), std::move(help),
                [&target, least](const std::string& value) -> Result<> {
                  const std::optional<double> number = parse_decimal(value);
                  if (!number || *number < least) return fail("'{}' is not a number of {} or more", value, least);
                  target = *number;
                  return {};
                });
}

Result<uint64_t> parse_count(const std::string& value, uint64_t least, uint64_t most) {
  const auto number = parse_integer<uint64_t>(value, 0);
  if (!number || *number < least) return fail("'{}' is not a whole number of {} or more", value, least);
  if (*number > most) return fail("{} is too large: the most is {}", value, most);
  return *number;
}

void Command::add(std::vector<Option> more) {
  options.insert(options.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace scorch::cli
