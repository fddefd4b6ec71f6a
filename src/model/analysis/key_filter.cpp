#include "model/analysis/key_filter.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "model/analysis/breakdown.h"
#include "model/profile/filter_matches.h"

namespace scorch::analysis {

Result<std::vector<KeyCondition>> parse_key_conditions(std::span<const std::string> terms, KeyContext context) {
  std::vector<KeyCondition> conditions;
  for (const std::string_view term : terms) {
    const size_t equals = term.find('=');
    if (equals == std::string_view::npos || term.find(',') < equals) {
      return fail_usage("'{}' is not KEY=VALUE. The keys are {}", term, key_names(context));
    }
    SCORCH_ASSIGN(const Keys keys, parse_keys(term.substr(0, equals), context));
    const Key& key = keys.back();
    if (keys.size() > 1 && key.definition().companion.empty()) {
      return fail_usage("'{}' does not say which end of a branch it means. Write {} or {}", term, keys.front().name(),
                        key.name());
    }
    const auto has_its_key = [&](const KeyCondition& condition) { return condition.key.name() == key.name(); };
    auto condition = std::ranges::find_if(conditions, has_its_key);
    if (condition == conditions.end()) condition = conditions.insert(condition, {key});
    condition->values.emplace_back(trimmed(term.substr(equals + 1)));
  }
  return conditions;
}

void keep_matching(profile::Profile& profile, std::span<const KeyCondition> conditions, bool after_other_filters,
                   profile::Subject subject) {
  if (conditions.empty()) return;
  Keys keys;
  for (const KeyCondition& condition : conditions) {
    keys.push_back(condition.key);
  }

  std::set<std::pair<const KeyCondition*, std::string>> matched;
  std::vector<bool> hidden(profile.entries.size());
  for (const EventId id : profile.events.ids()) {
    profile::Event& event = profile.events[id];
    if (subject != profile::Subject::samples && !event.derived_from) continue;
    const Breakdown breakdown(profile, {.selection = {id}, .keys = keys, .entry_rows = true});
    std::vector<bool> matches(breakdown.id_count());
    for (const Row& row : breakdown.rows()) {
      matches[row.id] = true;
      for (const KeyCondition& condition : conditions) {
        std::string value = condition.key.text(profile, row.values);
        if (std::ranges::count(condition.values, value) == 0) value = condition.key.plain_text(profile, row.values);
        if (std::ranges::count(condition.values, value) > 0) {
          matched.emplace(&condition, std::move(value));
        } else {
          matches[row.id] = false;
        }
      }
      // A derived event's shares are of what passes, since it may yet be weighed by another measure.
      if (!matches[row.id] && !event.derived_from) event.filtered_out += row.self;
    }
    breakdown.for_each_entry([&](size_t index, uint32_t row) { hidden[index] = !matches[row]; });
  }

  for (const KeyCondition& condition : conditions) {
    for (const std::string& value : condition.values) {
      if (matched.contains({&condition, value})) continue;
      profile.health.unmatched_items.push_back(
          profile::unmatched_item_warning(fmt::format("'{}={}'", condition.key.name(), value), after_other_filters));
    }
  }

  size_t kept = 0;
  for (size_t index = 0; index < hidden.size(); ++index) {
    if (!hidden[index]) profile.entries[kept++] = profile.entries[index];
  }
  profile.entries.resize(kept);
  profile::add_up_totals(profile);
}

}  // namespace scorch::analysis
