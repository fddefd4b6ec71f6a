// What a table's rows are grouped by.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/profile/profile.h"

namespace scorch::analysis {

enum class KeyKind : uint8_t { comm, pid, tid, cpu, level, label, dso, symbol, srcline, srcfile };

struct Key {
  KeyKind kind = KeyKind::symbol;
  /// As JSON and CSV spell it. For a label, the label's key.
  std::string name = "symbol";

  /// Not for labels.
  static Key of(KeyKind kind);

  /// Whether each frame of a stack has a value of its own, as opposed to the whole sample.
  bool describes_code() const { return kind >= KeyKind::dso; }
  /// For a column: "Shared Object".
  std::string_view heading() const;
};
using Keys = std::vector<Key>;

/// "comm,dso,sym". With `allow_labels`, a word that is no key names a label.
Result<Keys> parse_keys(std::string_view list, bool allow_labels = false);
bool has_key(const Keys& keys, KeyKind kind);

/// The least that a profile must hold for these keys. `children` adds stacks.
profile::Detail detail_for(const Keys& keys, bool children);

/// Where a row's values come from. Each field means something only as far as the row's keys look at it.
struct KeyValues {
  profile::ThreadId thread{};
  int32_t cpu = -1;
  CpuLevel level = CpuLevel::unknown;
  /// Also gives the module.
  profile::FunctionId symbol{};
  /// Into `Profile::frames`: the source line.
  uint32_t frame = 0;
};

/// Not yet printable. It is the same in every profile, so rows of two profiles match by it.
std::string key_text(const profile::Profile& profile, const Key& key, const KeyValues& values);
/// For pid, tid and cpu.
std::optional<int32_t> key_number(const profile::Profile& profile, const Key& key, const KeyValues& values);
std::strong_ordering compare_keys(const profile::Profile& profile, std::span<const Key> keys, const KeyValues& left,
                                  const KeyValues& right);

/// "kernel", "guest-user"
std::string_view level_name(CpuLevel level);
/// perf's mark before a symbol: one of k . H g u
char level_mark(CpuLevel level);

}  // namespace scorch::analysis
