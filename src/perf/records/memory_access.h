// What a sample says of a load or a store, in terms that hold for IBS, PEBS and any other source.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <string_view>

#include "perf/records/sample.h"

namespace scorch::records {

enum class MemoryOperation : uint8_t { unknown, load, store, prefetch, execute };

/// Where the data came from, nearest first.
enum class MemoryLevel : uint8_t {
  unknown,
  l1,
  /// The line was already on its way.
  fill_buffer,
  l2,
  l3,
  l4,
  /// Another core's or another node's cache.
  other_cache,
  dram,
  persistent_memory,
  cxl,
  io,
  uncached,
};

enum class TlbResult : uint8_t { unknown, l1_hit, l2_hit, hit, miss };

/// What other cores' caches answered. `hit_modified` means that one of them had written the line.
enum class SnoopResult : uint8_t { unknown, none, miss, hit, hit_modified, forwarded, peer };

struct MemoryAccess {
  MemoryOperation operation = MemoryOperation::unknown;
  MemoryLevel level = MemoryLevel::unknown;
  /// `level` is one that the access missed, and what served it is not known. Intel says no more of stores.
  bool missed_level = false;
  /// Served by another NUMA node.
  bool remote = false;
  bool locked = false;
  TlbResult tlb = TlbResult::unknown;
  SnoopResult snoop = SnoopResult::unknown;
  /// For IBS, only loads that missed L1 have one.
  std::optional<uint64_t> latency_cycles;
  std::optional<RuntimeAddress> address;
  std::optional<uint64_t> physical_address;
  std::optional<uint32_t> size_bytes;
};

/// PERF_SAMPLE_WEIGHT, or the three parts of PERF_SAMPLE_WEIGHT_STRUCT.
struct SampleWeight {
  uint64_t value = 0;
  uint16_t instruction_latency = 0;
  /// Pipeline stage cycles on POWER, retire latency on Intel.
  uint16_t third = 0;
};
std::optional<SampleWeight> weight_of(const perf_event_attr& attr, const Sample& sample);

/// From whichever of the data source, the weight and the data addresses `attr` samples.
MemoryAccess memory_access_of(const perf_event_attr& attr, const Sample& sample);

/// A PERF_SAMPLE_DATA_SRC word as `perf script` spells it: "|OP LOAD|LVL L1 or L1 hit|...".
std::string describe_data_source(uint64_t word);

std::string_view name_of(MemoryOperation operation);
std::string_view name_of(MemoryLevel level);
std::string_view name_of(TlbResult result);
std::string_view name_of(SnoopResult result);

}  // namespace scorch::records
