#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace scorch::symbols {

/// A value that the first thread to need it makes, while the others wait.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (const T* value = if_made()) return *value;
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    made_.store(&*value_, std::memory_order_release);
    return *value_;
  }

  const T* if_made() const { return made_.load(std::memory_order_acquire); }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
  mutable std::atomic<const T*> made_ = nullptr;
};

}  // namespace scorch::symbols
