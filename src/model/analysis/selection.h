// Which samples a view shows, and what share of them a weight is.
#pragma once

#include <functional>

#include "model/profile/profile.h"

namespace scorch::analysis {

using profile::Weight;

struct Selection {
  EventId event{};
  /// Narrows the view further, such as to a thread, a binary or a stretch of time. It may be empty.
  std::function<bool(const profile::Entry&)> keep;

  bool holds(const profile::Entry& entry) const { return entry.event == event && (!keep || keep(entry)); }
};

/// From 0 to 1, by period. Samples decide where a recording has no periods.
inline double share(const Weight& part, const Weight& whole) {
  if (whole.period > 0) return static_cast<double>(part.period) / static_cast<double>(whole.period);
  return whole.samples > 0 ? static_cast<double>(part.samples) / static_cast<double>(whole.samples) : 0;
}

/// The order of weights in every view.
inline bool heavier(const Weight& left, const Weight& right) {
  return left.period != right.period ? left.period > right.period : left.samples > right.samples;
}

}  // namespace scorch::analysis
