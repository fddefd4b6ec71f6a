// AMD Instruction-Based Sampling: the registers that a sample carries as raw data.
//
// A field that this processor lacks, that another bit marks invalid or that an erratum spoils is absent. Latencies
// are in cycles.
#pragma once

#include <optional>
#include <string_view>
#include <tl/expected.hpp>

#include "base/bytes.h"
#include "base/ids.h"
#include "perf/records/memory_access.h"

namespace scorch::records {

/// Bits of CPUID 0x8000001B EAX, the word with which the raw data starts.
enum class IbsCapability : uint8_t {
  readable_count = 3,
  count_control = 4,
  branch_target = 5,
  extended_count = 6,
  rip_invalid_check = 7,
  fused_branch = 8,
  extended_fetch_control = 9,
  data4 = 10,
  zen4 = 11,
  load_latency_filter = 12,
  streaming_and_socket = 16,
  dtlb_page_size = 19,
};

struct IbsCpu {
  uint32_t family = 0;
  uint32_t model = 0;
  /// Capabilities that the recording's header states, beside those in each sample.
  uint32_t capabilities = 0;
};

/// Why raw data gave no fields.
enum class IbsProblem : uint8_t {
  too_short,
  /// The enable or the valid bit is clear, or erratum 1197 applies.
  not_valid,
};

struct IbsFetch {
  uint32_t capabilities = 0;
  uint64_t control = 0;
  std::optional<uint64_t> extended_control;

  uint32_t max_count = 0;
  uint32_t count = 0;
  uint32_t latency = 0;
  bool completed = false;
  bool randomized = false;
  bool l1_tlb_miss = false;
  bool l2_tlb_miss = false;
  bool physical_address_valid = false;
  std::optional<bool> cache_miss;
  std::optional<bool> l2_miss;
  std::optional<bool> l3_miss;
  std::optional<bool> op_cache_miss;
  std::optional<bool> l3_miss_only;
  std::optional<uint32_t> page_size_bytes;
  std::optional<uint32_t> tlb_refill_latency;
  RuntimeAddress address{};
  std::optional<uint64_t> physical_address;
};

/// What supplied a line. The codes behind these changed with Zen 4.
enum class IbsDataSource : uint8_t {
  reserved,
  local_node_cache,
  remote_node_cache,
  local_ccx_cache,
  near_ccx_cache,
  far_ccx_cache,
  dram,
  long_latency_memory,
  io,
  extension_memory,
  peer_agent_memory,
};
std::string_view name_of(IbsDataSource source);

struct IbsOp {
  uint32_t capabilities = 0;
  uint64_t control = 0;
  uint64_t data = 0;
  std::optional<uint64_t> data2;
  uint64_t data3 = 0;
  std::optional<uint64_t> data4;

  uint32_t max_count = 0;
  std::optional<uint32_t> current_count;
  /// Whether the period is in micro-ops, not cycles.
  std::optional<bool> counts_ops;
  std::optional<bool> l3_miss_only;
  std::optional<bool> latency_filter;
  std::optional<uint32_t> latency_threshold;

  /// Absent where the hardware flags it invalid: the sample's own address is then that of a later instruction.
  std::optional<RuntimeAddress> rip;
  uint32_t completion_to_retire = 0;
  uint32_t tag_to_retire = 0;
  bool microcode = false;
  bool branch = false;
  std::optional<bool> branch_is_return;
  std::optional<bool> branch_taken;
  std::optional<bool> branch_mispredicted;
  std::optional<bool> branch_fused;
  std::optional<RuntimeAddress> branch_target;

  std::optional<uint32_t> data_source_code;
  std::optional<IbsDataSource> data_source;
  std::optional<bool> remote_node;
  std::optional<bool> remote_socket;
  /// The line was Owned in the cache that supplied it; otherwise it was Modified.
  std::optional<bool> line_owned;
  std::optional<bool> streaming_store;

  bool load = false;
  bool store = false;
  bool cache_miss = false;
  bool misaligned = false;
  bool write_combining = false;
  bool uncached = false;
  bool locked = false;
  /// The miss joined one that was already under way.
  bool no_miss_buffer = false;
  bool software_prefetch = false;
  bool physical_address_valid = false;
  std::optional<bool> l2_miss;
  std::optional<bool> l1_tlb_miss;
  std::optional<bool> l2_tlb_miss;
  std::optional<bool> l1_tlb_hit_2m;
  std::optional<bool> l1_tlb_hit_1g;
  std::optional<bool> l2_tlb_hit_2m;
  std::optional<bool> l2_tlb_hit_1g;
  std::optional<uint32_t> page_size_bytes;
  std::optional<uint32_t> size_bytes;
  std::optional<uint32_t> open_requests;
  std::optional<uint32_t> miss_latency;
  std::optional<uint32_t> tlb_refill_latency;
  std::optional<RuntimeAddress> address;
  std::optional<uint64_t> physical_address;
  std::optional<bool> load_resync;
};

/// `raw_data` is `Sample::raw`.
tl::expected<IbsFetch, IbsProblem> decode_ibs_fetch(Bytes raw_data, const IbsCpu& cpu);
tl::expected<IbsOp, IbsProblem> decode_ibs_op(Bytes raw_data, const IbsCpu& cpu);

/// Classifies as the kernel does. Nothing for an op that neither loads nor stores.
std::optional<MemoryAccess> memory_access_of(const IbsOp& op);

}  // namespace scorch::records
