#pragma once

#include <memory>
#include <type_traits>
#include <vector>

namespace scorch {

template <class T>
struct UninitializedAllocator : std::allocator<T> {
  static_assert(std::is_trivially_copyable_v<T>);

  UninitializedAllocator() = default;
  template <class Other>
  explicit UninitializedAllocator(const UninitializedAllocator<Other>& /*other*/) {}

  void construct(T* /*item*/) {}
  void construct(T* item, const T& value) { std::construct_at(item, value); }
};

/// `resize` leaves the new items unwritten. That is for a large array which several threads then fill: clearing it
/// first would have one thread touch all its pages while the others wait.
template <class T>
using UninitializedVector = std::vector<T, UninitializedAllocator<T>>;

}  // namespace scorch
