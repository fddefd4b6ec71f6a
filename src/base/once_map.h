#pragma once

#include <map>
#include <mutex>

#include "base/lazy.h"

namespace scorch {

/// A map whose values are computed on first use and never move. Any thread may call `get`, and the values of different
/// keys are computed in parallel.
template <class Key, class Value>
class OnceMap {
 public:
  template <class Make>
  Value& get(const Key& key, const Make& make) {
    return slot_for(key).get(make);
  }

  /// Visits the values that are complete, in order of key. `visit` must not call this map.
  template <class Visit>
  void for_each(const Visit& visit) {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, slot] : slots_) {
      if (const Value* value = slot.if_made()) visit(*value);
    }
  }

  /// Must not run while another thread uses the map.
  template <class Predicate>
  void erase_keys_if(const Predicate& matches) {
    std::erase_if(slots_, [&](const auto& entry) { return matches(entry.first); });
  }

 private:
  Lazy<Value>& slot_for(const Key& key) {
    const std::lock_guard lock(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<Key, Lazy<Value>> slots_;
};

}  // namespace scorch
