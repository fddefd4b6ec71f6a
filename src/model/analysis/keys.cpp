#include "model/analysis/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"

namespace scorch::analysis {
namespace {

using profile::Subject;

/// A label is an attribute whose name the user chose.
constexpr KeyDefinition label_definition{.scope = KeyScope::all};
constexpr KeyDefinition field_definition{.scope = KeyScope::files};

bool is_available(const KeyDefinition& definition, KeyContext context) {
  if (definition.scope == KeyScope::memory_accesses) return context.subject == Subject::memory;
  if (definition.scope == KeyScope::branches) return context.subject == Subject::branches;
  return definition.scope == KeyScope::all || !context.from_server;
}

const KeyDefinition* find_definition(std::string_view word, KeyContext context) {
  for (const KeyDefinition& definition : key_registry()) {
    const bool matches = !word.empty() && (definition.name.starts_with(word) || definition.alias == word);
    if (matches && is_available(definition, context)) return &definition;
  }
  return nullptr;
}

/// The keys that one word, in lower case, stands for. Empty if it is no key.
Keys keys_of_word(std::string_view word, KeyContext context) {
  const bool of_branches = context.subject == Subject::branches;
  const bool only_source = of_branches && word.ends_with("_from");
  const bool only_target = of_branches && word.ends_with("_to");
  const bool names_an_end = only_source || only_target;
  const KeyDefinition* definition = find_definition(names_an_end ? word.substr(0, word.rfind('_')) : word, context);
  if (definition == nullptr) return {};

  const Key key = Key::named(definition->name);
  Keys keys;
  if (!definition->companion.empty()) keys.push_back(Key::named(definition->companion));
  if (of_branches && key.describes_code()) {
    if (!only_target) keys.push_back(key.at(Key::BranchEnd::source));
    if (!only_source) keys.push_back(key.at(Key::BranchEnd::target));
  } else if (!names_an_end) {
    keys.push_back(key);
  }
  return keys;
}

/// A row's JSON object holds its weights under these names.
bool is_name_of_a_weight(std::string_view word) {
  return word == "samples" || word == "period" || word == "total_samples" || word == "total_period";
}

}  // namespace

Key Key::named(std::string_view name) {
  const auto found = std::ranges::find(key_registry(), name, &KeyDefinition::name);
  assert(found != key_registry().end());
  return Key(*found);
}

Key Key::label(std::string_view name) {
  Key key(label_definition);
  key.name_ = key.heading_ = name;
  return key;
}

Key Key::field(std::string_view name) {
  Key key(field_definition);
  key.name_ = key.heading_ = name;
  return key;
}

Key Key::at(BranchEnd end) const {
  Key key = *this;
  key.at_target_ = end == BranchEnd::target;
  key.name_ += key.at_target_ ? "_to" : "_from";
  key.heading_ = (key.at_target_ ? "To " : "From ") + heading_;
  return key;
}

KeyValues Key::looked_at(const profile::Profile& profile, KeyValues values) const {
  if (!at_target_) return values;
  const auto target =
      profile.attributes.find<profile::LocationId>(values.attributes, profile::attribute::branch_target);
  if (target) {
    values.symbol = profile.locations[*target].symbol;
    values.frame = profile.locations[*target].first_frame;
  }
  return values;
}

KeyValue Key::value(const profile::Profile& profile, const KeyValues& values) const {
  if (definition_->value != nullptr) return definition_->value(profile, looked_at(profile, values));
  return {.text = profile.attributes.find<std::string_view>(values.attributes, name_).value_or("")};
}

std::string Key::text(const profile::Profile& profile, const KeyValues& values) const {
  const KeyValue found = value(profile, values);
  switch (definition_->type) {
    case KeyType::number:
      return std::to_string(found.number);
    case KeyType::text_and_number:
      return fmt::format("{}:{}", found.text, found.number);
    case KeyType::address:
      return found.address == 0 ? "" : fmt::format("{:#x}", found.address);
    case KeyType::timestamp:
      return timestamp_text(static_cast<Timestamp>(found.number));
    case KeyType::text:
      break;
  }
  return std::string(found.text);
}

std::string Key::plain_text(const profile::Profile& profile, const KeyValues& values) const {
  if (definition_->aspect != Aspect::function) return text(profile, values);
  return std::string(function(profile, values).symbol);
}

const profile::Function& Key::function(const profile::Profile& profile, const KeyValues& values) const {
  const KeyValues code = looked_at(profile, values);
  return profile.functions[definition_->sees_inlined ? profile.frames[code.frame].function : code.symbol];
}

std::string Key::released_name(std::span<const Key> keys) const {
  if (!definition_->sees_inlined) return {};
  std::string name = "symbol" + name_.substr(definition_->name.size());
  return std::ranges::count(keys, name, &Key::name) == 0 ? name : "";
}

Failure no_such_key(std::string_view word, KeyContext context) {
  if (context.subject == Subject::branches) {
    return fail_usage("'{}' is not a sort key with -b. Choose from {}; those of code also take _from or _to", word,
                      key_names(context));
  }
  return fail_usage("'{}' is not a sort key{}. Choose from {}", word,
                    context.subject == Subject::memory ? " with --mem" : "", key_names(context));
}

Result<Keys> parse_keys(std::string_view list, KeyContext context) {
  Keys keys;
  for (const std::string_view word : split_words(list)) {
    Keys more = keys_of_word(lower_case(word), context);
    if (more.empty()) {
      const bool names_field = context.has_fields && context.subject == Subject::samples;
      if (!(context.from_server || names_field) || is_name_of_a_weight(word)) return no_such_key(word, context);
      more.push_back(context.from_server ? Key::label(word) : Key::field(word));
    }
    for (Key& key : more) {
      if (std::ranges::find(keys, key.name(), &Key::name) == keys.end()) keys.push_back(std::move(key));
    }
  }
  if (keys.empty()) return fail_usage("no sort key is given. Try comm,dso,symbol");
  return keys;
}

std::string key_names(KeyContext context) {
  std::vector<std::string_view> names;
  for (const KeyDefinition& definition : key_registry()) {
    if (is_available(definition, context)) names.push_back(definition.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

bool has_aspect(const Keys& keys, Aspect aspect) {
  return std::ranges::find(keys, aspect, &Key::aspect) != keys.end();
}

bool has_inlined_rows(const Keys& keys) {
  return std::ranges::any_of(keys,
                             [](const Key& key) { return key.describes_code() && key.definition().sees_inlined; });
}

bool has_source_key(const Keys& keys) {
  return has_aspect(keys, Aspect::source_line) || has_aspect(keys, Aspect::source_file);
}

profile::Detail detail_for(const Keys& keys, bool children) {
  profile::Detail detail{.stacks = children};
  for (const Key& key : keys) {
    detail.include(key.definition().needs);
  }
  // The line that called an inlined function is a caller like any other.
  detail.inlines |= detail.lines && children;
  constexpr Nanoseconds default_time_step = 100'000'000;
  if (has_aspect(keys, Aspect::time)) detail.time_step = default_time_step;
  return detail;
}

std::strong_ordering compare_keys(const profile::Profile& profile, std::span<const Key> keys, const KeyValues& left,
                                  const KeyValues& right) {
  for (const Key& key : keys) {
    // Most rows that are compared share a thread and a binary, and then their names need no comparing.
    if (key.aspect() == Aspect::thread && left.thread == right.thread) continue;
    if (key.aspect() == Aspect::binary &&
        profile.functions[left.symbol].module == profile.functions[right.symbol].module) {
      continue;
    }
    const std::strong_ordering order = key.value(profile, left) <=> key.value(profile, right);
    if (std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

}  // namespace scorch::analysis
