// Distinct types for addresses, offsets and ids, so that the compiler catches a mix-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace scorch {

/// An address in a running process or kernel.
enum class RuntimeAddress : uint64_t {};
/// An address as the linker assigned it: what symbol tables, DWARF and objdump use.
enum class LinkAddress : uint64_t {};
/// A position in a file.
enum class FileOffset : uint64_t {};

using Nanoseconds = uint64_t;
/// Nanoseconds on the clock of a recording.
using Timestamp = uint64_t;
using Pid = int32_t;

/// The position of an event in its recording.
enum class EventId : uint32_t {};

template <class Enum>
requires std::is_enum_v<Enum>
constexpr auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

/// A vector that only its own kind of id can index.
template <class Id, class T>
class IdVector {
 public:
  Id add(T value) {
    items_.push_back(std::move(value));
    return static_cast<Id>(items_.size() - 1);
  }
  T& operator[](Id id) { return items_[raw(id)]; }
  const T& operator[](Id id) const { return items_[raw(id)]; }

  size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  void reserve(size_t count) { items_.reserve(count); }
  void resize(size_t count, const T& value = T()) { items_.resize(count, value); }
  void clear() { items_.clear(); }

  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

  /// For `for (Id id : items.ids())`.
  struct IdRange {
    struct Iterator {
      size_t index;
      Id operator*() const { return static_cast<Id>(index); }
      void operator++() { ++index; }
      bool operator==(const Iterator&) const = default;
    };
    size_t count;
    Iterator begin() const { return {0}; }
    Iterator end() const { return {count}; }
  };
  IdRange ids() const { return {items_.size()}; }

 private:
  std::vector<T> items_;
};

}  // namespace scorch
