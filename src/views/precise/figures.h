// What a set of precise samples adds up to.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "perf/records/branch.h"
#include "perf/records/ibs.h"
#include "perf/records/memory_access.h"

namespace scorch::precise {

/// What served an access, in as many classes as a table has room for.
enum class Source : uint8_t { l1, fill_buffer, l2, l3, other_cache, dram, remote, other, unknown };
inline constexpr size_t source_count = 9;

Source source_of(const records::MemoryAccess& access);

/// Every latency is kept, so percentiles are exact. In cycles.
class Latencies {
 public:
  void add(uint64_t cycles, uint64_t times = 1);
  void add(const Latencies& other);

  uint64_t count() const { return count_; }
  uint64_t sum() const { return sum_; }
  /// The least latency that `percent` of them do not exceed. There must be one.
  uint64_t percentile(uint64_t percent) const;

 private:
  /// Each latency and how often it came, in ascending order.
  std::vector<std::pair<uint64_t, uint64_t>> times_;
  uint64_t count_ = 0;
  uint64_t sum_ = 0;
};

/// Of samples of one kind: accesses, fetches, ops or branches.
struct Figures {
  uint64_t samples = 0;
  uint64_t period = 0;
  uint64_t loads = 0;
  uint64_t stores = 0;
  /// Of the first-level cache, out of the `cache_lookups` whose outcome is known.
  uint64_t misses = 0;
  uint64_t cache_lookups = 0;
  /// Of every level of the TLB.
  uint64_t tlb_misses = 0;
  uint64_t l1_tlb_misses = 0;
  /// Found modified in another core's cache.
  uint64_t modified_hits = 0;
  /// Those of which the hardware tells whether they were predicted.
  uint64_t branches = 0;
  uint64_t mispredicted = 0;
  std::array<uint64_t, source_count> sources{};
  /// Of the access or the fetch; from tagging an op to retiring it; since the branch before.
  Latencies latencies;

  void add(const records::MemoryAccess& access);
  void add(const records::IbsFetch& fetch);
  void add(const records::IbsOp& op);
  void add(const records::Branch& branch);
  Figures& operator+=(const Figures& other);
};

}  // namespace scorch::precise
