#include "model/analysis/side_by_side.h"

#include "base/hash_map.h"

namespace scorch::analysis {

std::string row_identity(const profile::Profile& profile, const Keys& keys, const Row& row) {
  std::string identity;
  for (const Key& key : keys) {
    identity += key.text(profile, row.values) + '\0';
  }
  return identity;
}

SideBySide::SideBySide(const profile::Profile& profile, const Breakdown& leading, std::span<const EventId> events,
                       bool with_all_rows)
    : rows_(leading.rows()) {
  const BreakdownOptions& options = leading.options();
  // Functions of one name in different binaries are different rows, even where no key tells them apart.
  Keys keys = options.keys;
  if (has_aspect(keys, Aspect::function) && !has_aspect(keys, Aspect::binary) && !options.merge_names) {
    keys.push_back(Key::named("dso"));
  }
  const Weights nothing{EventWeights(profile.events.size()), EventWeights(profile.events.size())};
  weights_.resize(rows_.size(), nothing);
  const auto add = [&](size_t place, EventId event, const Row& row) {
    weights_[place].self[raw(event)] += row.self;
    weights_[place].total[raw(event)] += row.total;
  };
  HashMap<std::string, size_t> places;
  for (size_t place = 0; place < rows_.size(); ++place) {
    if (events.size() > 1 || (!events.empty() && events[0] != options.selection.event)) {
      places.emplace(row_identity(profile, keys, rows_[place]), place);
    }
    add(place, options.selection.event, rows_[place]);
  }

  for (const EventId event : events) {
    if (event == options.selection.event || profile.events[event].total.samples == 0) continue;
    const Breakdown other(profile, {.selection = {event, options.selection.keep},
                                    .keys = options.keys,
                                    .children = options.children && profile.events[event].has_stacks,
                                    .merge_names = options.merge_names});
    for (const Row& row : other.rows()) {
      const std::string identity = row_identity(profile, keys, row);
      if (!with_all_rows && !places.contains(identity)) continue;
      const auto [place, is_new] = places.try_emplace(identity, rows_.size());
      if (is_new) {
        rows_.push_back({.values = row.values});
        weights_.push_back(nothing);
      }
      add(place->second, event, row);
    }
  }
}

}  // namespace scorch::analysis
