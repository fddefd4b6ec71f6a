#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace scorch {

/// A value that is computed on first use. Any thread may call `get`: the first one runs `make`, and the others wait
/// for it. This does not use `std::call_once`, which makes a system call for every value.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    return value(make);
  }
  template <class Make>
  T& get(const Make& make) {
    return value(make);
  }

  /// Null until the value is complete. Never waits.
  const T* if_made() const { return made_.load(std::memory_order_acquire); }

 private:
  template <class Make>
  T& value(const Make& make) const {
    if (T* made = made_.load(std::memory_order_acquire)) [[likely]] {
      return *made;
    }
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    made_.store(&*value_, std::memory_order_release);
    return *value_;
  }

  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
  mutable std::atomic<T*> made_ = nullptr;
};

}  // namespace scorch
