// What changed between two profiles, and whether sampling alone could explain it. docs/diff.md has the statistics.
#pragma once

#include <vector>

#include "model/analysis/costs.h"

namespace scorch::analysis {

/// The most that the chance may be of any significant change between two recordings of the same costs.
inline constexpr double false_alarm_rate = 0.001;

struct EventPair {
  EventId before{};
  EventId after{};
};

/// The events with samples that count the same thing in both, whatever their rates and precision. Never empty.
Result<std::vector<EventPair>> match_events(const profile::Profile& before, const profile::Profile& after);

struct DiffOptions {
  Keys keys = {Key::named("symbol")};
  bool children = false;
  /// Rows compare their shares of their own profile, and not their costs.
  bool shares = false;
};

struct Change {
  Cost before;
  Cost after;
  /// In the event's unit; for shares, from -1 to 1.
  double delta = 0;
  /// How large `delta` can be by chance.
  double noise = 0;
  /// `delta` as a part of the earlier total.
  double impact = 0;

  bool significant() const { return delta > noise || -delta > noise; }
};

struct Diff {
  struct Row {
    RowName name;
    Change change;
  };

  DiffOptions options;
  profile::Event event;
  Renames renames;
  /// Always of costs.
  Change total;
  /// Largest change first.
  std::vector<Row> rows;

  /// Whether it is a significant rise by more than that part of the earlier total.
  static bool is_regression(const Change& change, double limit) {
    return change.significant() && change.impact > limit;
  }
};

Diff compare_profiles(const profile::Profile& before, const profile::Profile& after, EventPair events,
                      const DiffOptions& options);

/// How many standard deviations a change in one of that many rows must exceed.
double row_deviations(size_t rows);

/// `part.amount` over `whole.amount`, or 0.
double share_of(const Cost& part, const Cost& whole);

}  // namespace scorch::analysis
