// What changed between two profiles, and whether chance alone could explain it. docs/diff.md has the statistics.
#pragma once

#include <span>
#include <vector>

#include "model/analysis/costs.h"
#include "model/analysis/event_matching.h"

namespace scorch::analysis {

/// The most that the chance may be of any significant change between two recordings of the same costs.
inline constexpr double false_alarm_rate = 0.001;

/// With several runs a side, the same for their spread. Few runs say so little of it that a smaller chance would hide
/// all but huge changes.
inline constexpr double false_alarm_rate_of_runs = 0.01;

/// A row with this much of both sides, such as `_start` with its callees, changes as the total does. It is no further
/// chance of a false alarm, so it gets the total's noise band, and one change gets one verdict.
inline constexpr double share_of_a_total = 0.95;

struct DiffOptions {
  Keys keys = {Key::named("symbol")};
  bool children = false;
  /// Rows compare their shares of their own profile, and not their costs.
  bool shares = false;
};

struct Change {
  /// Of several runs, `amount` is the mean and `samples` the sum.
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
  size_t runs_before = 1;
  size_t runs_after = 1;
  /// With one run a side: the rows rose or fell in step, as they do when the machine changed and not the code.
  bool moved_together = false;
  /// Whether a run covers only a part of its work. Shares still compare, but costs do not.
  bool stopped_early = false;
  /// The `Function::symbol` of each function whose name in the rows is a longer one.
  std::map<std::string, std::string> symbols_of_namesakes;
  /// Always of costs.
  Change total;
  /// Largest change first.
  std::vector<Row> rows;

  bool has_several_runs() const { return runs_before + runs_after > 2; }

  /// Whether it is a significant rise by more than that part of the earlier total.
  static bool is_regression(const Change& change, double limit) {
    return change.significant() && change.impact > limit;
  }
};

Diff compare_profiles(const profile::Profile& before, const profile::Profile& after, EventPair events,
                      const DiffOptions& options);

struct DiffRun {
  const profile::Profile* profile = nullptr;
  EventId event{};
};

/// Compares the sides' means. A change is significant if it exceeds both the sampling noise and what the spread between
/// the runs of a side can explain. Neither side may be empty.
Diff compare_runs(std::span<const DiffRun> before, std::span<const DiffRun> after, const DiffOptions& options);

/// How many standard deviations a change in one of that many rows must exceed.
double row_deviations(size_t rows);

/// `part.amount` over `whole.amount`, or 0.
double share_of(const Cost& part, const Cost& whole);

}  // namespace scorch::analysis
