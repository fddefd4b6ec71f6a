#include "perf/records/memory_access.h"

#include <gtest/gtest.h>

#include "perf/records/branch.h"

namespace scorch::records {
namespace {

MemoryAccess access_with_source(uint64_t source, uint64_t weight = 0) {
  perf_event_attr attr{};
  attr.sample_type = PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_ADDR;
  return memory_access_of(attr, {.weight = weight, .data_source = source});
}

TEST(MemoryAccess, ReadsAPebsLoad) {
  const MemoryAccess access = access_with_source(0x10650100842, 0x7'0000'00f0);
  EXPECT_EQ(access.operation, MemoryOperation::load);
  EXPECT_EQ(access.level, MemoryLevel::l3);
  EXPECT_EQ(access.tlb, TlbResult::miss);
  EXPECT_EQ(access.snoop, SnoopResult::none);
  EXPECT_EQ(access.latency_cycles, 240U);
  EXPECT_FALSE(access.address || access.remote || access.missed_level);
  EXPECT_EQ(describe_data_source(0x10650100842), "|OP LOAD|LVL L3 or L3 hit|SNP None|TLB L2 miss|LCK No|BLK  N/A");
}

TEST(MemoryAccess, ReadsTheFlagsOfOlderKernels) {
  const MemoryAccess remote =
      access_with_source(PERF_MEM_S(LVL, REM_CCE1) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(SNOOP, HITM));
  EXPECT_EQ(remote.level, MemoryLevel::other_cache);
  EXPECT_EQ(remote.snoop, SnoopResult::hit_modified);
  EXPECT_TRUE(remote.remote);

  const MemoryAccess store = access_with_source(PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, MISS));
  EXPECT_EQ(store.operation, MemoryOperation::store);
  EXPECT_TRUE(store.missed_level);
}

TEST(MemoryAccess, KnowsNothingOfASoftwareEvent) {
  const MemoryAccess access = access_with_source(0x1e05080021);
  EXPECT_EQ(access.operation, MemoryOperation::unknown);
  EXPECT_EQ(access.level, MemoryLevel::unknown);
  EXPECT_FALSE(access.latency_cycles);
}

TEST(Branch, AgreesWithTheKernelsBitFields) {
  perf_branch_entry entry{};
  entry.from = 1;
  entry.to = 2;
  entry.mispred = 1;
  entry.abort = 1;
  entry.cycles = 65535;
  entry.type = PERF_BR_IND_CALL;
  const Branch branch = branch_at(Words(Bytes(reinterpret_cast<const uint8_t*>(&entry), sizeof entry)), 0);
  EXPECT_EQ(raw(branch.from), 1U);
  EXPECT_EQ(raw(branch.to), 2U);
  EXPECT_TRUE(branch.mispredicted && branch.aborted && !branch.predicted && !branch.in_transaction);
  EXPECT_EQ(branch.cycles, 65535);
  EXPECT_EQ(branch.type, "IND_CALL");
}

}  // namespace
}  // namespace scorch::records
