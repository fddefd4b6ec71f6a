#include "perf/records/memory_access.h"

#include <array>
#include <initializer_list>

#include "perf/records/bit_field.h"

namespace scorch::records {
namespace {

/// `perf_mem_data_src`, which is spelled out because the installed header may be older than the recording.
struct DataSourceFields {
  explicit DataSourceFields(uint64_t word)
      : operation(bits_at(word, 0, 4)),
        levels(bits_at(word, 5, 18)),
        snoop(bits_at(word, 19, 23)),
        lock(bits_at(word, 24, 25)),
        tlb(bits_at(word, 26, 32)),
        level_number(bits_at(word, 33, 36)),
        remote(bit_at(word, 37)),
        more_snoop(bits_at(word, 38, 39)),
        blocked(bits_at(word, 40, 42)),
        hops(bits_at(word, 43, 45)) {}

  uint32_t operation, levels, snoop, lock, tlb, level_number;
  bool remote;
  uint32_t more_snoop, blocked, hops;
};

MemoryOperation operation_in(const DataSourceFields& source) {
  if (source.operation & PERF_MEM_OP_LOAD) return MemoryOperation::load;
  if (source.operation & PERF_MEM_OP_STORE) return MemoryOperation::store;
  if (source.operation & PERF_MEM_OP_PFETCH) return MemoryOperation::prefetch;
  if (source.operation & PERF_MEM_OP_EXEC) return MemoryOperation::execute;
  return MemoryOperation::unknown;
}

MemoryLevel level_in(const DataSourceFields& source) {
  using L = MemoryLevel;
  static constexpr std::array<L, 16> by_number = {
      L::unknown,  L::l1,  L::l2, L::l3,          L::l4,          L::fill_buffer, L::other_cache,       L::unknown,
      L::uncached, L::cxl, L::io, L::other_cache, L::fill_buffer, L::dram,        L::persistent_memory, L::unknown};
  if (by_number[source.level_number] != L::unknown) return by_number[source.level_number];

  // Older kernels give only these flags, from PERF_MEM_LVL_L1 upward.
  static constexpr std::array by_flag = {L::l1,   L::fill_buffer, L::l2,          L::l3, L::dram,    L::dram,
                                         L::dram, L::other_cache, L::other_cache, L::io, L::uncached};
  for (size_t index = 0; index < by_flag.size(); ++index) {
    if (source.levels & PERF_MEM_LVL_L1 << index) return by_flag[index];
  }
  return L::unknown;
}

TlbResult tlb_result_in(const DataSourceFields& source) {
  if (source.tlb & PERF_MEM_TLB_HIT) {
    const uint32_t levels = source.tlb & (PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2);
    if (levels == PERF_MEM_TLB_L1) return TlbResult::l1_hit;
    return levels == PERF_MEM_TLB_L2 ? TlbResult::l2_hit : TlbResult::hit;
  }
  return source.tlb & PERF_MEM_TLB_MISS ? TlbResult::miss : TlbResult::unknown;
}

SnoopResult snoop_result_in(const DataSourceFields& source) {
  if (source.snoop & PERF_MEM_SNOOP_HITM) return SnoopResult::hit_modified;
  if (bit_at(source.more_snoop, 1)) return SnoopResult::peer;
  if (bit_at(source.more_snoop, 0)) return SnoopResult::forwarded;
  if (source.snoop & PERF_MEM_SNOOP_HIT) return SnoopResult::hit;
  if (source.snoop & PERF_MEM_SNOOP_MISS) return SnoopResult::miss;
  return source.snoop & PERF_MEM_SNOOP_NONE ? SnoopResult::none : SnoopResult::unknown;
}

void classify_data_source(const DataSourceFields& source, MemoryAccess& access) {
  constexpr uint32_t remote_levels =
      PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2;
  constexpr uint32_t same_node_hops = 1;
  access.operation = operation_in(source);
  access.level = level_in(source);
  access.missed_level = access.level != MemoryLevel::unknown &&
                        (source.levels & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS;
  access.remote = (source.remote || (source.levels & remote_levels)) && source.hops != same_node_hops;
  access.locked = (source.lock & PERF_MEM_LOCK_LOCKED) != 0;
  access.tlb = tlb_result_in(source);
  access.snoop = snoop_result_in(source);
}

/// The names of the set bits, joined by " or ". A bit with an empty name is left out.
std::string alternatives(uint32_t flags, std::initializer_list<std::string_view> names) {
  std::string text;
  for (const std::string_view name : names) {
    if ((flags & 1) && !name.empty()) text.append(text.empty() ? "" : " or ").append(name);
    flags >>= 1;
  }
  return text;
}

std::string with_outcome(std::string text, uint32_t flags) {
  if (text.empty()) text = "N/A";
  if (flags & PERF_MEM_LVL_HIT) text += " hit";
  if (flags & PERF_MEM_LVL_MISS) text += " miss";
  return text;
}

std::string describe_levels(const DataSourceFields& source) {
  std::string text = alternatives(
      source.levels, {"N/A", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
                      "Remote RAM (2 hops)", "Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached"});
  static constexpr std::array<std::string_view, 8> hops = {"", "core, same node ", "node, same socket ",
                                                           "socket, same board ", "board "};
  static constexpr std::array<std::string_view, 16> numbers = {
      "",    "L1",        "L2",      "L3",  "L4",   "L2 MHB", "Memory-side Cache", "L0", "Uncached", "CXL",
      "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM", "N/A"};
  if (source.hops != 0) text.clear();
  if (source.level_number != 0) text.append(text.empty() ? "" : " or ").append(numbers[source.level_number]);
  return std::string(source.remote ? "Remote " : "").append(hops[source.hops]) + with_outcome(text, source.levels);
}

}  // namespace

std::optional<SampleWeight> weight_of(const perf_event_attr& attr, const Sample& sample) {
  if (attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
    return SampleWeight{.value = bits_at(sample.weight, 0, 31),
                        .instruction_latency = static_cast<uint16_t>(sample.weight >> 32),
                        .third = static_cast<uint16_t>(sample.weight >> 48)};
  }
  if (attr.sample_type & PERF_SAMPLE_WEIGHT) return SampleWeight{.value = sample.weight};
  return std::nullopt;
}

MemoryAccess memory_access_of(const perf_event_attr& attr, const Sample& sample) {
  MemoryAccess access;
  if (attr.sample_type & PERF_SAMPLE_DATA_SRC) classify_data_source(DataSourceFields(sample.data_source), access);
  // The kernel writes 0 for what it does not know.
  if (const auto weight = weight_of(attr, sample); weight && weight->value != 0) access.latency_cycles = weight->value;
  if ((attr.sample_type & PERF_SAMPLE_ADDR) && sample.address != 0) access.address = RuntimeAddress{sample.address};
  if ((attr.sample_type & PERF_SAMPLE_PHYS_ADDR) && sample.physical_address != 0) {
    access.physical_address = sample.physical_address;
  }
  return access;
}

std::string describe_data_source(uint64_t word) {
  static constexpr std::array<std::string_view, 5> operations = {"No", "LOAD", "STORE", "PFETCH", "EXEC"};
  const DataSourceFields source(word);
  std::string text = "|OP ";
  text += source.operation & PERF_MEM_OP_NA ? "N/A" : operations[raw(operation_in(source))];
  text += "|LVL " + describe_levels(source);

  const uint32_t snoop = source.snoop | source.more_snoop << 5;
  text += "|SNP " + (snoop ? alternatives(snoop, {"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"}) : "N/A");
  text += "|TLB " + with_outcome(alternatives(source.tlb, {"N/A", "", "", "L1", "L2", "Walker", "Fault"}), source.tlb);

  text += "|LCK ";
  if (source.lock & PERF_MEM_LOCK_NA) {
    text += "N/A";
  } else {
    text += source.lock & PERF_MEM_LOCK_LOCKED ? "Yes" : "No";
  }

  text += "|BLK ";
  if (source.blocked == 0 || bit_at(source.blocked, 0)) return text + " N/A";
  if (bit_at(source.blocked, 1)) text += " Data";
  if (bit_at(source.blocked, 2)) text += " Addr";
  return text;
}

std::string_view name_of(MemoryOperation operation) {
  static constexpr std::array names = {"unknown", "load", "store", "prefetch", "execute"};
  return names[raw(operation)];
}

std::string_view name_of(MemoryLevel level) {
  static constexpr std::array names = {"unknown",     "L1",   "fill buffer", "L2",  "L3",  "L4",
                                       "other cache", "DRAM", "PMEM",        "CXL", "I/O", "uncached"};
  return names[raw(level)];
}

std::string_view name_of(TlbResult result) {
  static constexpr std::array names = {"unknown", "L1 hit", "L2 hit", "hit", "miss"};
  return names[raw(result)];
}

std::string_view name_of(SnoopResult result) {
  static constexpr std::array names = {"unknown", "none", "miss", "hit", "hit modified", "forwarded", "peer"};
  return names[raw(result)];
}

}  // namespace scorch::records
