// Finds the items of a filter that match no sample. A mistyped name would otherwise only make a report smaller.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile/filter.h"

namespace scorch::profile {

/// The warning about an item, such as "the function 'parse'". `after_other_filters` says that it was tried only on the
/// samples that those let through.
std::string unmatched_item_warning(std::string_view description, bool after_other_filters);

/// Any thread may note samples.
class FilterMatches {
 public:
  /// The filter's shares of time must have been resolved.
  explicit FilterMatches(const Filter& filter);

  /// Takes every sample, whatever the filter's verdict.
  void note(const Filter::Sample& sample);
  /// Takes the sampled code of those that `Filter::judge` wanted.
  void note_code(const Module& module, const Function& function);

  /// One for each item that nothing has matched.
  std::vector<std::string> warnings() const;

 private:
  struct Items {
    std::vector<FilterItem> items;
    std::vector<std::atomic<bool>> matched;

    template <class Matches>
    void note(Matches matches);
  };

  Items of_samples_;
  Items of_code_;
};

}  // namespace scorch::profile
