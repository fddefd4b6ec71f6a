#include "model/analysis/diff.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <utility>

#include "model/analysis/run_spread.h"
#include "model/analysis/selection.h"

namespace scorch::analysis {
namespace {

/// How many standard deviations a normal variable exceeds, in either direction, with that chance.
double deviations_for(double chance) {
  double low = 0;
  double high = 40;
  while (high - low > 1e-9) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > chance ? low : high) = middle;
  }
  return high;
}

/// One side's samples as a measuring device.
struct Gauge {
  Gauge(const Cost& all, const Weight& recorded, size_t run_count) : total(all), runs(static_cast<double>(run_count)) {
    usual_period = all.amount > 0 ? static_cast<double>(all.squares) / static_cast<double>(all.amount)
                                  : static_cast<double>(recorded.period) /
                                        static_cast<double>(std::max<uint64_t>(recorded.samples, 1));
    usual_period = std::max(usual_period, 1.0);
  }

  /// The variance that a unit of such cost brings. One usual sample is added, since a row may have none.
  double grain(const Cost& cost) const {
    return (static_cast<double>(cost.squares) + usual_period * usual_period) /
           (static_cast<double>(cost.amount) + usual_period);
  }

  Cost rest(const Cost& cost) const {
    return {total.samples - cost.samples, total.amount - cost.amount, total.squares - cost.squares};
  }

  Cost mean(const Cost& cost) const {
    const auto count = static_cast<uint64_t>(runs);
    return {cost.samples, (cost.amount + count / 2) / count, cost.squares};
  }

  /// Of all runs together.
  Cost total;
  double runs = 1;
  double usual_period = 1;
};

class Comparer {
 public:
  Comparer(const Gauge& before, const Gauge& after, double deviations)
      : before_(before), after_(after), deviations_(deviations) {}

  Change of_costs(const Cost& before, const Cost& after) const {
    const double delta =
        static_cast<double>(after.amount) / after_.runs - static_cast<double>(before.amount) / before_.runs;
    const double noise = deviations_ * std::sqrt(variance(before, before_.runs, after, after_.runs));
    return {before_.mean(before), after_.mean(after), delta, noise, delta * before_.runs / whole(before_)};
  }

  /// A share is noisy through its own samples and through all the others.
  Change of_shares(const Cost& before, const Cost& after) const {
    const double old_share = share_of(before, before_.total);
    const double new_share = share_of(after, after_.total);
    const double mean = (old_share + new_share) / 2;
    const double own = variance(before, whole(before_), after, whole(after_));
    const double others = variance(before_.rest(before), whole(before_), after_.rest(after), whole(after_));
    const double noise = deviations_ * std::sqrt((1 - mean) * (1 - mean) * own + mean * mean * others);
    return {before_.mean(before), after_.mean(after), new_share - old_share, noise, new_share - old_share};
  }

 private:
  static double whole(const Gauge& gauge) { return std::max(static_cast<double>(gauge.total.amount), 1.0); }

  /// Of the difference between two costs, each in its own unit. What the samples show is too little where the coarser
  /// side has none by chance, and what equal costs would give is too little where it has a few: so it is the larger.
  double variance(const Cost& before, double old_unit, const Cost& after, double new_unit) const {
    const double observed = static_cast<double>(before.squares) / (old_unit * old_unit) +
                            static_cast<double>(after.squares) / (new_unit * new_unit);
    const double if_equal = static_cast<double>(before.amount) * after_.grain(after) +
                            static_cast<double>(after.amount) * before_.grain(before);
    return std::max(observed, if_equal / (old_unit * new_unit));
  }

  Gauge before_;
  Gauge after_;
  double deviations_;
};

/// The costs of one side's runs.
struct DiffSide {
  /// Binaries get the names that they have in `model`.
  DiffSide(std::span<const DiffRun> given, const profile::Profile& model, const Keys& keys, bool children) {
    for (const DiffRun& run : given) {
      const Renames renames = run.profile == &model ? Renames() : find_renamed_binaries(*run.profile, model);
      total += runs.emplace_back(gather_costs(*run.profile, run.event, keys, children, renames)).total;
      recorded += before_filters(run.profile->events[run.event]);
    }
  }

  Gauge gauge() const { return {total, recorded, runs.size()}; }

  std::vector<double> totals() const {
    std::vector<double> values(runs.size());
    std::ranges::transform(runs, values.begin(),
                           [](const Costs& run) { return static_cast<double>(run.total.amount); });
    return values;
  }

  /// One for each run.
  std::vector<double> values_of(const RowName& name, bool shares) const {
    std::vector<double> values;
    for (const Costs& run : runs) {
      const auto row = run.rows.find(name);
      const Cost cost = row == run.rows.end() ? Cost() : row->second;
      values.push_back(shares ? share_of(cost, run.total) : static_cast<double>(cost.amount));
    }
    return values;
  }

  std::vector<Costs> runs;
  Cost total;
  Weight recorded;
};

/// Each row's cost before and after, over all runs.
using PairedCosts = std::map<RowName, std::pair<Cost, Cost>>;

PairedCosts pair_costs(const DiffSide& before, const DiffSide& after) {
  PairedCosts rows;
  for (const DiffSide* side : {&before, &after}) {
    for (const Costs& run : side->runs) {
      for (const auto& [name, cost] : run.rows) {
        (side == &before ? rows[name].first : rows[name].second) += cost;
      }
    }
  }
  return rows;
}

/// Half of the chance of a false alarm goes to the total. The rows share the other half by their size, since equal
/// parts would spend nearly all of it on rows that are too small to matter.
void widen_by_spread(Diff& diff, const DiffSide& before, const DiffSide& after) {
  constexpr double chance = false_alarm_rate_of_runs / 2;
  diff.total.noise = std::max(diff.total.noise, noise_between_runs(before.totals(), after.totals(), chance));
  const auto size_of = [](const Diff::Row& row) {
    return 1 + static_cast<double>(row.change.before.amount) + static_cast<double>(row.change.after.amount);
  };
  double all_sizes = 0;
  for (const Diff::Row& row : diff.rows) {
    all_sizes += size_of(row);
  }
  for (Diff::Row& row : diff.rows) {
    const double spread =
        noise_between_runs(before.values_of(row.name, diff.options.shares),
                           after.values_of(row.name, diff.options.shares), chance * size_of(row) / all_sizes);
    row.change.noise = std::max(row.change.noise, spread);
  }
}

/// Whether no row's share changed, and the profile moved about as much without the row that moved most. A change in
/// one function fails the second test even where there are too few samples for the first. The sides hold own costs.
bool moved_in_step(const DiffSide& before, const DiffSide& after, const Change& total) {
  const PairedCosts rows = pair_costs(before, after);
  const Gauge old_gauge = before.gauge();
  const Gauge new_gauge = after.gauge();
  const Comparer strictly(old_gauge, new_gauge, row_deviations(rows.size()));
  Change largest;
  for (const auto& [name, sides] : rows) {
    if (strictly.of_shares(sides.first, sides.second).significant()) return false;
    const Change change = strictly.of_costs(sides.first, sides.second);
    if (change.delta * total.delta > largest.delta * total.delta) largest = change;
  }
  // This only chooses a hint, so it asks for less proof than a verdict does.
  constexpr double deviations = 2;
  const Change rest = Comparer(old_gauge, new_gauge, deviations)
                          .of_costs(old_gauge.rest(largest.before), new_gauge.rest(largest.after));
  if (!rest.significant() || rest.before.amount == 0) return false;
  return rest.delta / static_cast<double>(rest.before.amount) / total.impact >= 0.5;
}

void describe_runs(Diff& diff, std::span<const DiffRun> runs) {
  for (const DiffRun& run : runs) {
    diff.stopped_early |= run.profile->health.stopped_early;
    for (const profile::Function& function : run.profile->functions) {
      if (function.name != function.symbol) diff.symbols_of_namesakes.emplace(function.name, function.symbol);
    }
  }
}

}  // namespace

double row_deviations(size_t rows) {
  // Half of the chance of a false alarm goes to the total, and the rows share the other half.
  return deviations_for(false_alarm_rate / 2 / static_cast<double>(std::max<size_t>(rows, 1)));
}

double share_of(const Cost& part, const Cost& whole) {
  return whole.amount > 0 ? static_cast<double>(part.amount) / static_cast<double>(whole.amount) : 0;
}

Diff compare_profiles(const profile::Profile& before, const profile::Profile& after, EventPair events,
                      const DiffOptions& options) {
  const DiffRun old_run{&before, events.before};
  const DiffRun new_run{&after, events.after};
  return compare_runs({&old_run, 1}, {&new_run, 1}, options);
}

Diff compare_runs(std::span<const DiffRun> before, std::span<const DiffRun> after, const DiffOptions& options) {
  const profile::Profile& model = *after[0].profile;
  Diff diff{.options = options,
            .event = model.events[after[0].event],
            .renames = find_renamed_binaries(*before[0].profile, model),
            .runs_before = before.size(),
            .runs_after = after.size()};
  describe_runs(diff, before);
  describe_runs(diff, after);
  const DiffSide old_side(before, model, options.keys, options.children);
  const DiffSide new_side(after, model, options.keys, options.children);
  const PairedCosts rows = pair_costs(old_side, new_side);

  const Gauge old_gauge = old_side.gauge();
  const Gauge new_gauge = new_side.gauge();
  const Comparer as_total(old_gauge, new_gauge, row_deviations(1));
  diff.total = as_total.of_costs(old_side.total, new_side.total);
  const Comparer compare(old_gauge, new_gauge, row_deviations(rows.size()));
  for (const auto& [name, sides] : rows) {
    const auto& [old_cost, new_cost] = sides;
    const bool is_the_total =
        std::min(share_of(old_cost, old_side.total), share_of(new_cost, new_side.total)) >= share_of_a_total;
    diff.rows.push_back({name, options.shares ? compare.of_shares(old_cost, new_cost)
                                              : (is_the_total ? as_total : compare).of_costs(old_cost, new_cost)});
  }

  const auto is_significant = [](const Diff::Row& row) { return row.change.significant(); };
  if (diff.has_several_runs()) {
    widen_by_spread(diff, old_side, new_side);
  } else if (!options.shares && !diff.stopped_early && diff.total.delta != 0 &&
             (diff.total.significant() || std::ranges::any_of(diff.rows, is_significant))) {
    diff.moved_together = options.children ? moved_in_step({before, model, options.keys, false},
                                                           {after, model, options.keys, false}, diff.total)
                                           : moved_in_step(old_side, new_side, diff.total);
  }
  std::ranges::stable_sort(diff.rows, std::greater(), [](const Diff::Row& row) { return std::abs(row.change.delta); });
  return diff;
}

}  // namespace scorch::analysis
