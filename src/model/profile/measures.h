// Numbers that some samples have beside their period. They are kept out of `Weight`, which every node of every tree
// holds, so a profile without them pays nothing.
#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <compare>
#include <cstdint>
#include <optional>

#include "base/ids.h"

namespace scorch::profile {

enum class Measure : uint8_t {
  /// The cycles that an access or a fetch took, or an op from being tagged until it retired.
  latency,
  /// The cycles since the branch before this one.
  branch_cycles,
  /// The nanoseconds of a single wait, or those that a thread ran in one burst. See `WaitDetail::marks_longest`.
  duration,
  /// The bytes of a sampled block of the heap. Its period is the bytes that it stands for.
  block_size,
};
inline constexpr size_t measure_count = 4;

/// The measures of one sample. All samples of an entry have the same, so that sums and percentiles are exact.
class Measures {
 public:
  Measures() { values_.fill(absent); }
  Measures(Measure measure, uint64_t value) : Measures() { set(measure, value); }

  void set(Measure measure, uint64_t value) { values_[raw(measure)] = value; }
  std::optional<uint64_t> operator[](Measure measure) const {
    return values_[raw(measure)] == absent ? std::nullopt : std::optional(values_[raw(measure)]);
  }

  auto operator<=>(const Measures&) const = default;
  friend size_t hash_value(const Measures& measures) { return boost::hash_value(measures.values_); }

 private:
  static constexpr uint64_t absent = UINT64_MAX;

  std::array<uint64_t, measure_count> values_;
};

}  // namespace scorch::profile
