#include "model/analysis/event_matching.h"

#include <algorithm>

#include "base/text.h"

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

bool have_equal_processors(const profile::Profile& left, const profile::Profile& right) {
  return left.metadata.cpu_description == right.metadata.cpu_description;
}

bool count_the_same(const profile::Event& left, const profile::Event& right, bool on_equal_processors) {
  if (left.kind != right.kind || left.unit != right.unit) return false;
  // One kind of core must not pass for the sum of all.
  if (on_equal_processors && left.parts.empty() != right.parts.empty()) return false;
  if (on_equal_processors && !left.encoding.empty() && !right.encoding.empty()) {
    if (left.parts.empty()) return left.encoding == right.encoding;
    // A sum's encoding joins those of its parts, some of which -C may have left out.
    return left.encoding.find(right.encoding) != std::string::npos ||
           right.encoding.find(left.encoding) != std::string::npos;
  }
  const auto thing = [](const profile::Event& event) {
    return counted_thing(event.standard_name.empty() ? event.name : event.standard_name);
  };
  return thing(left) == thing(right);
}

/// A run that leaks nothing has no samples of `heap-live`, and that is a result.
bool was_measured(const profile::Event& event) {
  return before_filters(event).samples > 0 || event.kind == profile::EventKind::live_bytes;
}

/// With what it counts, where a name from `name=` would mislead.
std::string described(const profile::Event& event) {
  const std::string_view standard = std::string_view(event.standard_name).substr(0, event.standard_name.find(':'));
  return event.name.find(standard) != std::string::npos ? event.name : fmt::format("{} ({})", event.name, standard);
}

std::string sampled_event_names(const profile::Profile& profile) {
  std::string names;
  for (const profile::Event& event : profile.events) {
    if (was_measured(event)) names += (names.empty() ? "" : ", ") + described(event);
  }
  return names;
}

}  // namespace

profile::Weight before_filters(const profile::Event& event) {
  profile::Weight weight = event.total;
  return weight += event.filtered_out;
}

Result<std::vector<EventPair>> match_events(const profile::Profile& before, const profile::Profile& after) {
  for (const profile::Profile* side : {&before, &after}) {
    if (sampled_event_names(*side).empty()) {
      if (!side->health.warnings.empty()) {
        return fail("{} has no samples to compare: {}", side->metadata.source, side->health.warnings.front());
      }
      const bool has_known_cause = side->health.lost_samples > 0;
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
      if (!was_measured(old_event) || !was_measured(new_event)) continue;
      if (!count_the_same(old_event, new_event, have_equal_processors(before, after))) continue;
      has_common_event = true;
      if (old_event.total.samples + new_event.total.samples > 0) pairs.push_back({old_id, new_id});
    }
  }
  if (!pairs.empty()) return pairs;
  if (has_common_event) return fail("no sample passes the filters on either side. A report shows what there is");
  return fail("cannot compare different events: {} has {}, and {} has {}. Record both with the same -e",
              before.metadata.source, sampled_event_names(before), after.metadata.source, sampled_event_names(after));
}

Result<EventId> find_same_event(const profile::Profile& run, const profile::Profile& model, EventId event) {
  const profile::Event& wanted = model.events[event];
  const bool on_equal_processors = have_equal_processors(run, model);
  for (const EventId id : run.events.ids()) {
    if (was_measured(run.events[id]) && count_the_same(run.events[id], wanted, on_equal_processors)) return id;
  }
  if (sampled_event_names(run).empty()) return fail("{} has no samples to compare", run.metadata.source);
  return fail("{} has no samples of {}, which the first runs have. Record all with the same -e", run.metadata.source,
              wanted.name);
}

}  // namespace scorch::analysis
