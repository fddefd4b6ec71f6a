#include "model/analysis/keys.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace scorch::analysis {
namespace {

struct KeySpelling {
  KeyKind kind;
  std::string_view name;
  std::string_view heading;
  std::string_view alias;
};

// In the order in which an abbreviation is tried.
constexpr std::array<KeySpelling, 9> key_spellings = {{
    {KeyKind::pid, "pid", "Pid", "tgid"},
    {KeyKind::comm, "comm", "Command", "command"},
    {KeyKind::dso, "dso", "Shared Object", "binary"},
    {KeyKind::symbol, "symbol", "Symbol", "function"},
    {KeyKind::cpu, "cpu", "CPU", ""},
    {KeyKind::srcline, "srcline", "Source:Line", ""},
    {KeyKind::srcfile, "srcfile", "Source File", ""},
    {KeyKind::tid, "tid", "Tid", ""},
    {KeyKind::level, "level", "Level", ""},
}};

const KeySpelling& spelling_of(KeyKind kind) {
  return *std::ranges::find(key_spellings, kind, &KeySpelling::kind);
}

/// As in perf, any start of a name will do.
std::optional<KeyKind> find_key(std::string_view word) {
  for (const KeySpelling& spelling : key_spellings) {
    if (!word.empty() && (spelling.name.starts_with(word) || spelling.alias == word)) return spelling.kind;
  }
  return std::nullopt;
}

/// A value in a form that compares without being formatted.
struct KeyParts {
  std::string_view text;
  int64_t number = 0;
  auto operator<=>(const KeyParts&) const = default;
};

std::string_view label_value(const profile::LabelSet& labels, std::string_view key) {
  const auto found = std::find_if(labels.begin(), labels.end(), [&](const auto& label) { return label.first == key; });
  return found == labels.end() ? std::string_view() : found->second;
}

std::string_view source_name(const profile::Frame& frame) {
  return frame.file.empty() ? "??" : base_name(frame.file);
}

KeyParts key_parts(const profile::Profile& profile, const Key& key, const KeyValues& values) {
  switch (key.kind) {
    case KeyKind::comm:
      return {.text = profile.threads[values.thread].comm};
    case KeyKind::pid:
      return {.number = profile.threads[values.thread].pid};
    case KeyKind::tid:
      return {.number = profile.threads[values.thread].tid};
    case KeyKind::cpu:
      return {.number = values.cpu};
    case KeyKind::level:
      return {.text = level_name(values.level)};
    case KeyKind::label:
      return {.text = label_value(profile.label_sets[profile.threads[values.thread].labels], key.name)};
    case KeyKind::dso:
      return {.text = profile.modules[profile.functions[values.symbol].module].name};
    case KeyKind::symbol:
      return {.text = profile.functions[values.symbol].name};
    case KeyKind::srcline:
      return {source_name(profile.frames[values.frame]), profile.frames[values.frame].line};
    case KeyKind::srcfile:
      return {.text = source_name(profile.frames[values.frame])};
  }
  return {};
}

}  // namespace

Key Key::of(KeyKind kind) {
  return {kind, std::string(spelling_of(kind).name)};
}

std::string_view Key::heading() const {
  return kind == KeyKind::label ? name : spelling_of(kind).heading;
}

Result<Keys> parse_keys(std::string_view list, bool allow_labels) {
  Keys keys;
  for (const std::string_view field : split(list, ',')) {
    const std::string_view word = trimmed(field);
    const std::optional<KeyKind> kind = find_key(lower_case(word));
    // A row's JSON object holds its weights under these names.
    const bool taken = word == "samples" || word == "period" || word == "total_samples" || word == "total_period";
    if (!kind && (!allow_labels || word.empty() || taken)) {
      return fail_usage("'{}' is not a sort key. Choose from comm, pid, tid, dso, symbol, cpu, srcline, srcfile, level",
                        word);
    }
    const Key key = kind ? Key::of(*kind) : Key{KeyKind::label, std::string(word)};
    if (std::ranges::find(keys, key.name, &Key::name) == keys.end()) keys.push_back(key);
  }
  if (keys.empty()) return fail_usage("no sort key is given. Try comm,dso,symbol");
  return keys;
}

bool has_key(const Keys& keys, KeyKind kind) {
  return std::ranges::find(keys, kind, &Key::kind) != keys.end();
}

profile::Detail detail_for(const Keys& keys, bool children) {
  const bool lines = has_key(keys, KeyKind::srcline) || has_key(keys, KeyKind::srcfile);
  return {.stacks = children,
          .threads = has_key(keys, KeyKind::pid) || has_key(keys, KeyKind::tid),
          .cpus = has_key(keys, KeyKind::cpu),
          .inlines = lines && children,
          .lines = lines};
}

std::string key_text(const profile::Profile& profile, const Key& key, const KeyValues& values) {
  if (const std::optional<int32_t> number = key_number(profile, key, values)) return std::to_string(*number);
  const KeyParts parts = key_parts(profile, key, values);
  return key.kind == KeyKind::srcline ? fmt::format("{}:{}", parts.text, parts.number) : std::string(parts.text);
}

std::optional<int32_t> key_number(const profile::Profile& profile, const Key& key, const KeyValues& values) {
  if (key.kind != KeyKind::pid && key.kind != KeyKind::tid && key.kind != KeyKind::cpu) return std::nullopt;
  return static_cast<int32_t>(key_parts(profile, key, values).number);
}

std::strong_ordering compare_keys(const profile::Profile& profile, std::span<const Key> keys, const KeyValues& left,
                                  const KeyValues& right) {
  for (const Key& key : keys) {
    // Most rows that are compared share a thread and a binary, whose names then need not be.
    if (key.kind == KeyKind::comm && left.thread == right.thread) continue;
    if (key.kind == KeyKind::dso && profile.functions[left.symbol].module == profile.functions[right.symbol].module) {
      continue;
    }
    const std::strong_ordering order = key_parts(profile, key, left) <=> key_parts(profile, key, right);
    if (std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

std::string_view level_name(CpuLevel level) {
  constexpr std::array<std::string_view, 6> names = {"unknown",    "kernel",       "user",
                                                     "hypervisor", "guest-kernel", "guest-user"};
  return names[raw(level)];
}

char level_mark(CpuLevel level) {
  constexpr std::string_view marks = "Hk.Hgu";
  return marks[raw(level)];
}

}  // namespace scorch::analysis
