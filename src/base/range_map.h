#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace scorch {

/// Says which of many address ranges holds an address. Where they overlap, the highest index wins.
class RangeMap {
 public:
  struct Range {
    uint64_t start = 0;
    uint64_t end = 0;
    /// What `find` returns for this range. Several ranges may have the same index.
    uint32_t index = 0;
  };

  RangeMap() = default;
  explicit RangeMap(std::vector<Range> ranges);

  std::optional<uint32_t> find(uint64_t address) const;

 private:
  static constexpr uint32_t gap = UINT32_MAX;

  void mark(uint64_t start, uint32_t index);

  /// The address space, cut into sorted pieces that do not overlap. Each piece ends where the next one starts.
  std::vector<uint64_t> starts_;
  std::vector<uint32_t> indexes_;
};

}  // namespace scorch
