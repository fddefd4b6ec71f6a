#include "model/profile/filter_matches.h"

#include <fmt/core.h>

namespace scorch::profile {

std::string unmatched_item_warning(std::string_view description, bool after_other_filters) {
  return fmt::format("No sample{} matches {}. A report without that filter shows what there is.",
                     after_other_filters ? " that passes the other filters" : "", description);
}

FilterMatches::FilterMatches(const Filter& filter) {
  for (const FilterItem& item : filter.items) {
    (item.filter.tests_code() ? of_code_ : of_samples_).items.push_back(item);
  }
  for (Items* list : {&of_samples_, &of_code_}) {
    list->matched = std::vector<std::atomic<bool>>(list->items.size());
  }
}

template <class Matches>
void FilterMatches::Items::note(Matches matches) {
  for (size_t index = 0; index < items.size(); ++index) {
    // Each flag is written only once, so that the workers do not fight over its cache line.
    if (matched[index].load(std::memory_order_relaxed) || !matches(items[index].filter)) continue;
    matched[index].store(true, std::memory_order_relaxed);
  }
}

void FilterMatches::note(const Filter::Sample& sample) {
  of_samples_.note([&](const Filter& filter) { return filter.judge(sample) == Filter::Verdict::wanted; });
}

void FilterMatches::note_code(const Module& module, const Function& function) {
  of_code_.note([&](const Filter& filter) { return filter.wants_code(module, function); });
}

std::vector<std::string> FilterMatches::warnings() const {
  std::vector<std::string> warnings;
  for (const Items* list : {&of_samples_, &of_code_}) {
    const bool after_other_filters = list == &of_code_ && !of_samples_.items.empty();
    for (size_t index = 0; index < list->items.size(); ++index) {
      if (list->matched[index]) continue;
      warnings.push_back(unmatched_item_warning(list->items[index].description, after_other_filters));
    }
  }
  return warnings;
}

}  // namespace scorch::profile
