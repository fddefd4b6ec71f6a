#include "views/precise/keys.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace scorch::precise {
namespace {

struct DataKey {
  Aspect aspect;
  std::string_view name;
  std::string_view alias;
  std::string_view heading;
};

constexpr std::array<DataKey, 7> data_keys{{
    {Aspect::variable, "symbol_daddr", "data", "Data Symbol"},
    {Aspect::data_module, "dso_daddr", "dso_daddr", "Data Object"},
    {Aspect::page, "page", "page", "Page"},
    {Aspect::cache_line, "dcacheline", "cacheline", "Cache Line"},
    {Aspect::operation, "op", "op", "Access"},
    {Aspect::level, "mem", "mem", "Served By"},
    {Aspect::tlb, "tlb", "tlb", "TLB"},
}};

Key sample_key(const analysis::Key& plain) {
  return {.name = plain.name, .heading = std::string(plain.heading()), .plain = plain};
}

/// Empty if the word is no key.
Keys memory_keys(std::string_view word) {
  for (const DataKey& key : data_keys) {
    if (word != key.name && word != key.alias) continue;
    Keys keys = {{key.aspect, std::string(key.name), std::string(key.heading)}};
    if (key.aspect == Aspect::page || key.aspect == Aspect::cache_line) {
      keys.insert(keys.begin(), sample_key(analysis::Key::of(analysis::KeyKind::pid)));
    }
    return keys;
  }
  const auto plain = analysis::parse_keys(word);
  return plain ? Keys{sample_key(plain->front())} : Keys();
}

Keys branch_keys(std::string_view word) {
  const bool only_from = word.ends_with("_from");
  const bool only_to = word.ends_with("_to");
  const auto parsed = analysis::parse_keys(only_from || only_to ? word.substr(0, word.rfind('_')) : word);
  if (!parsed) return {};
  const analysis::Key& plain = parsed->front();
  if (!plain.describes_code()) return only_from || only_to ? Keys() : Keys{sample_key(plain)};

  const std::string heading(plain.heading());
  Keys keys;
  if (!only_to) keys.push_back({Aspect::sample, plain.name + "_from", "From " + heading, plain});
  if (!only_from) keys.push_back({Aspect::branch_target, plain.name + "_to", "To " + heading, plain});
  return keys;
}

}  // namespace

Result<Keys> parse_keys(std::string_view list, Mode mode) {
  const std::string_view choices =
      mode == Mode::memory ? "with --mem. Choose from comm, pid, tid, cpu, dso, symbol, srcline, srcfile, "
                             "symbol_daddr, dso_daddr, page, dcacheline, op, mem, tlb"
                           : "with -b. Choose from comm, pid, tid, cpu, and from dso, symbol, srcline, srcfile with or "
                             "without _from or _to";
  Keys keys;
  for (const std::string_view field : split(list, ',')) {
    const std::string word = lower_case(trimmed(field));
    const Keys more = mode == Mode::memory ? memory_keys(word) : branch_keys(word);
    if (more.empty()) return fail_usage("'{}' is not a sort key {}", field, choices);
    for (const Key& key : more) {
      if (std::ranges::find(keys, key.name, &Key::name) == keys.end()) keys.push_back(key);
    }
  }
  if (keys.empty()) return fail_usage("no sort key is given {}", choices);
  return keys;
}

bool has_aspect(const Keys& keys, Aspect aspect) {
  return std::ranges::find(keys, aspect, &Key::aspect) != keys.end();
}

}  // namespace scorch::precise
