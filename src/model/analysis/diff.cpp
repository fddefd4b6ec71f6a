#include "model/analysis/diff.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

#include "base/text.h"
#include "model/analysis/selection.h"

namespace scorch::analysis {
namespace {

/// An event's name without what only says how it was sampled: "cpu-cycles/freq=99/ppu" is "cycles:u".
std::string counted_thing(std::string_view name) {
  std::string levels;
  const size_t end = name.find_last_of(":/");
  if (end != std::string_view::npos && name.find_first_not_of("ukhIGHpPSDWeb", end + 1) == std::string_view::npos) {
    for (const char level : {'u', 'k', 'h', 'G'}) {
      if (name.find(level, end) != std::string_view::npos) levels += level;
    }
    name = name.substr(0, end);
  }
  std::string words(name);
  std::ranges::replace(words, '/', ',');
  std::string thing;
  for (std::string_view word : split(words, ',')) {
    const std::string_view term = word.substr(0, word.find('='));
    if (term.empty() || term == "cpu" || term == "period" || term == "freq" || term == "call-graph") continue;
    if (word == "cpu-cycles") word = "cycles";
    if (word == "branch-instructions") word = "branches";
    if (word == "faults") word = "page-faults";
    if (word == "cs") word = "context-switches";
    thing.append(word).append(",");
  }
  return thing + ':' + levels;
}

bool count_the_same(const profile::Event& left, const profile::Event& right) {
  const auto thing = [](const profile::Event& event) {
    return counted_thing(event.standard_name.empty() ? event.name : event.standard_name);
  };
  return left.kind == right.kind && left.unit == right.unit && thing(left) == thing(right);
}

Weight before_filters(const profile::Event& event) {
  Weight weight = event.total;
  return weight += event.filtered_out;
}

std::string sampled_event_names(const profile::Profile& profile) {
  std::string names;
  for (const profile::Event& event : profile.events) {
    if (before_filters(event).samples > 0) names += (names.empty() ? "" : ", ") + event.name;
  }
  return names;
}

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

/// One profile's samples as a measuring device.
struct Gauge {
  Gauge(const Cost& all, const profile::Event& event) : total(all) {
    const Weight recorded = before_filters(event);
    usual_period = all.amount > 0 ? static_cast<double>(all.squares) / static_cast<double>(all.amount)
                                  : static_cast<double>(recorded.period) / static_cast<double>(recorded.samples);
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

  Cost total;
  double usual_period = 1;
};

class Comparer {
 public:
  Comparer(const Gauge& before, const Gauge& after, double deviations)
      : before_(before), after_(after), deviations_(deviations) {}

  Change of_costs(const Cost& before, const Cost& after) const {
    const double delta = static_cast<double>(after.amount) - static_cast<double>(before.amount);
    const double noise = deviations_ * std::sqrt(variance(before, 1, after, 1));
    return {before, after, delta, noise, delta / whole(before_)};
  }

  /// A share is noisy through its own samples and through all the others.
  Change of_shares(const Cost& before, const Cost& after) const {
    const double old_share = share_of(before, before_.total);
    const double new_share = share_of(after, after_.total);
    const double mean = (old_share + new_share) / 2;
    const double own = variance(before, whole(before_), after, whole(after_));
    const double others = variance(before_.rest(before), whole(before_), after_.rest(after), whole(after_));
    const double noise = deviations_ * std::sqrt((1 - mean) * (1 - mean) * own + mean * mean * others);
    return {before, after, new_share - old_share, noise, new_share - old_share};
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

}  // namespace

double row_deviations(size_t rows) {
  // Half of the chance of a false alarm goes to the total, and the rows share the other half.
  return deviations_for(false_alarm_rate / 2 / static_cast<double>(std::max<size_t>(rows, 1)));
}

double share_of(const Cost& part, const Cost& whole) {
  return whole.amount > 0 ? static_cast<double>(part.amount) / static_cast<double>(whole.amount) : 0;
}

Result<std::vector<EventPair>> match_events(const profile::Profile& before, const profile::Profile& after) {
  for (const profile::Profile* side : {&before, &after}) {
    if (sampled_event_names(*side).empty()) {
      const bool has_known_cause = !side->health.warnings.empty() || side->health.lost_samples > 0;
      return fail("{} has no samples to compare{}", side->metadata.source,
                  has_known_cause ? "" : ". Record for longer, or at a higher rate (-F)");
    }
  }
  std::vector<EventPair> pairs;
  bool has_common_event = false;
  for (const EventId old_id : before.events.ids()) {
    for (const EventId new_id : after.events.ids()) {
      const profile::Event& old_event = before.events[old_id];
      const profile::Event& new_event = after.events[new_id];
      if (before_filters(old_event).samples == 0 || before_filters(new_event).samples == 0) continue;
      if (!count_the_same(old_event, new_event)) continue;
      has_common_event = true;
      if (old_event.total.samples + new_event.total.samples > 0) pairs.push_back({old_id, new_id});
    }
  }
  if (!pairs.empty()) return pairs;
  if (has_common_event) return fail("no sample passes the filters on either side. A report shows what there is");
  return fail("cannot compare different events: {} has {}, and {} has {}. Record both with the same -e",
              before.metadata.source, sampled_event_names(before), after.metadata.source, sampled_event_names(after));
}

Diff compare_profiles(const profile::Profile& before, const profile::Profile& after, EventPair events,
                      const DiffOptions& options) {
  Diff diff{.options = options, .event = after.events[events.after], .renames = find_renamed_binaries(before, after)};
  const Costs old_costs = gather_costs(before, events.before, options.keys, options.children, diff.renames);
  const Costs new_costs = gather_costs(after, events.after, options.keys, options.children);
  std::map<RowName, std::pair<Cost, Cost>> rows;
  for (const auto& [name, cost] : old_costs.rows) {
    rows[name].first = cost;
  }
  for (const auto& [name, cost] : new_costs.rows) {
    rows[name].second = cost;
  }

  const Gauge old_gauge(old_costs.total, before.events[events.before]);
  const Gauge new_gauge(new_costs.total, after.events[events.after]);
  diff.total = Comparer(old_gauge, new_gauge, row_deviations(1)).of_costs(old_costs.total, new_costs.total);
  const Comparer compare(old_gauge, new_gauge, row_deviations(rows.size()));
  for (const auto& [name, sides] : rows) {
    diff.rows.push_back({name, options.shares ? compare.of_shares(sides.first, sides.second)
                                              : compare.of_costs(sides.first, sides.second)});
  }
  std::ranges::stable_sort(diff.rows, std::greater(), [](const Diff::Row& row) { return std::abs(row.change.delta); });
  return diff;
}

}  // namespace scorch::analysis
