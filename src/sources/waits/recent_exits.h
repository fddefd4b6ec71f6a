#pragma once

#include <optional>

#include "base/hash_map.h"
#include "base/ids.h"

namespace scorch::waits {

/// When threads ended, for ten seconds at least. What is reported of a thread after that must not bring it back.
class RecentExits {
 public:
  void add(Pid tid, Timestamp time) {
    constexpr Nanoseconds least_memory = 10'000'000'000;
    times_[tid] = time;
    if (time < pruned_at_ + least_memory) return;
    erase_if(times_, [this](const auto& entry) { return entry.second < pruned_at_; });
    pruned_at_ = time;
  }

  /// For an id that is used again. Gives whether its last thread had ended.
  bool forget(Pid tid) { return times_.erase(tid) != 0; }

  std::optional<Timestamp> time_of(Pid tid) const {
    const auto found = times_.find(tid);
    return found != times_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  HashMap<Pid, Timestamp> times_;
  Timestamp pruned_at_ = 0;
};

}  // namespace scorch::waits
