#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace scorch::dwarf {

/// A value that the first thread to ask for it makes, while the others wait.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (!ready_.load(std::memory_order_acquire)) [[unlikely]] {
      // Not std::call_once, which makes a system call for every value.
      const std::lock_guard lock(mutex_);
      if (!value_) value_.emplace(make());
      ready_.store(true, std::memory_order_release);
    }
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> ready_ = false;
  mutable std::optional<T> value_;
};

}  // namespace scorch::dwarf
