#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace scorch::binary {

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

  /// Drops the values for which `visit(key, value)` is true. No other call may be under way.
  template <class Visit>
  void erase_if(const Visit& visit) {
    std::erase_if(slots_, [&](auto& entry) { return entry.second.value && visit(entry.first, *entry.second.value); });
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

}  // namespace scorch::binary
