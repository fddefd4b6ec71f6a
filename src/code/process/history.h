// Things that change over time, kept as vectors of items with a `since` member, oldest first.
#pragma once

#include <algorithm>
#include <vector>

#include "base/ids.h"

namespace scorch::process {

/// Times [from, until).
struct Period {
  Timestamp from = 0;
  Timestamp until = UINT64_MAX;

  bool contains(Timestamp time) const { return time >= from && time < until; }
  Period within(const Period& other) const { return {std::max(from, other.from), std::min(until, other.until)}; }
};

template <class Item>
struct InForce {
  /// Null before the first.
  const Item* item;
  Period period;
};

template <class Item>
InForce<Item> in_force_at(const std::vector<Item>& history, Timestamp time) {
  const auto after = std::ranges::upper_bound(history, time, {}, &Item::since);
  const Timestamp until = after == history.end() ? UINT64_MAX : after->since;
  if (after == history.begin()) return {nullptr, {0, until}};
  return {&*std::prev(after), {std::prev(after)->since, until}};
}

/// Keeps what was in force at `time`, and all that came later.
template <class Item>
void drop_history_before(std::vector<Item>& history, Timestamp time) {
  if (history.size() < 2 || history[1].since > time) return;
  history.erase(history.begin(), std::prev(std::ranges::upper_bound(history, time, {}, &Item::since)));
}

}  // namespace scorch::process
