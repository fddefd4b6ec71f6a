#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace scorch {

/// Makes each key's value once, and keeps it in place. Any thread may call `get`; values of different keys are made
/// side by side.
template <class Key, class Value>
class OnceMap {
 public:
  template <class Make>
  Value& get(const Key& key, const Make& make) {
    Slot& slot = slot_for(key);
    const std::lock_guard lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

  /// In order of key. `visit` must not call this map.
  template <class Visit>
  void for_each(const Visit& visit) {
    const std::lock_guard lock(mutex_);
    for (auto& [key, slot] : slots_) {
      const std::lock_guard slot_lock(slot.mutex);
      if (slot.value) visit(*slot.value);
    }
  }

  /// No other call may be under way.
  template <class Predicate>
  void erase_keys_if(const Predicate& matches) {
    std::erase_if(slots_, [&](const auto& entry) { return matches(entry.first); });
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& slot_for(const Key& key) {
    const std::lock_guard lock(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

}  // namespace scorch
