#include "perf/metrics/family.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "perf/kernel/kernel_files.h"

namespace scorch::metrics {
namespace {

constexpr std::string_view generic_family = "generic";

struct FamilyFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto family_files = std::to_array<FamilyFile>({
#include <family_files.inc>
});

/// Without comments, and with each indented line joined to the one before it.
std::vector<std::string> statements_of(std::string_view text) {
  std::vector<std::string> statements;
  for (const std::string_view line : split(text, '\n')) {
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
    if (line.starts_with(' ') && !statements.empty()) {
      statements.back().append(" ").append(trimmed(line));
    } else {
      statements.emplace_back(trimmed(line));
    }
  }
  return statements;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words = split(text, ' ');
  std::erase(words, "");
  return words;
}

Result<Definition> parse_definition(std::string_view statement) {
  const size_t equals = statement.find('=');
  const std::string_view head = trimmed(statement.substr(0, equals));
  const std::vector<std::string_view> words = words_of(head);
  if (equals == std::string_view::npos || words.empty() || !is_name(words[0]) ||
      (words.size() > 1 && words[1] != "if")) {
    return fail("'{}' is not NAME [if CONDITION...] = FORMULA", statement);
  }
  Conditions conditions;
  for (size_t index = 2; index < words.size(); ++index) {
    if (words[index] == "smt") {
      conditions.smt = true;
    } else if (words[index] == "whole_cores") {
      conditions.whole_cores = true;
    } else if (words[index] == "counting") {
      conditions.counting = true;
    } else {
      return fail("'{}' is not a condition", words[index]);
    }
  }
  SCORCH_ASSIGN(Formula formula, Formula::parse(trimmed(statement.substr(equals + 1))));
  return Definition{std::string(words[0]), conditions, std::string(head), std::move(formula)};
}

Result<> add_statement(std::string_view statement, Family& family) {
  const std::vector<std::string_view> words = words_of(statement);
  if (words[0] == "family") {
    family.title = trimmed(statement.substr(words[0].size()));
  } else if (words[0] == "extends" && words.size() == 2) {
    family.parent = words[1];
  } else if (words[0] == "cpus") {
    family.cpus.insert(family.cpus.end(), words.begin() + 1, words.end());
  } else if (words[0] == "event" && words.size() == 3) {
    family.events.emplace(words[1], words[2]);
  } else {
    SCORCH_ASSIGN(Definition definition, parse_definition(statement));
    family.definitions.push_back(std::move(definition));
  }
  return {};
}

Family with_inherited(std::span<const Family> families, std::string_view name) {
  const auto found = std::ranges::find(families, name, &Family::name);
  if (found == families.end()) return {};
  Family family = *found;
  Family parent = with_inherited(families, family.parent);
  family.events.merge(parent.events);
  std::ranges::move(parent.definitions, std::back_inserter(family.definitions));
  return family;
}

}  // namespace

Result<Family> parse_family(std::string_view name, std::string_view text) {
  Family family{.name = std::string(name)};
  if (name != generic_family) family.parent = generic_family;
  for (const std::string& statement : statements_of(text)) {
    if (const Result<> added = add_statement(statement, family); !added) {
      return fail("{}.metrics: {}", name, added.error().message);
    }
  }
  return family;
}

Result<std::vector<Family>> built_in_families() {
  std::vector<Family> families;
  for (const FamilyFile& file : family_files) {
    SCORCH_ASSIGN(Family family, parse_family(file.name, file.text));
    families.push_back(std::move(family));
  }
  return families;
}

Family family_of_core(std::span<const Family> families, const std::string& core_id) {
  std::string_view best = generic_family;
  size_t longest = 0;
  for (const Family& family : families) {
    for (const std::string& pattern : family.cpus) {
      if (pattern.size() <= longest || !kernel::matches_wildcard(pattern, core_id)) continue;
      longest = pattern.size();
      best = family.name;
    }
  }
  return with_inherited(families, best);
}

}  // namespace scorch::metrics
