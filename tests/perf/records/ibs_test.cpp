// The registers of the "Decodes" tests are from real machines, with the meanings that were published beside them.
#include "perf/records/ibs.h"

#include <gtest/gtest.h>

namespace scorch::records {
namespace {

constexpr IbsCpu rome = {.family = 0x17, .model = 0x31};
constexpr IbsCpu milan = {.family = 0x19, .model = 0x01};
constexpr IbsCpu genoa = {.family = 0x19, .model = 0x11};
constexpr uint32_t zen2_capabilities = 0x3ff;
constexpr uint32_t zen4_capabilities = 0xbff;
constexpr uint64_t enabled_and_valid = 0x60000;

ByteBuffer ibs_bytes(uint32_t capabilities, std::initializer_list<uint64_t> registers) {
  ByteBuffer bytes;
  ByteWriter writer(bytes);
  writer.u32(capabilities);
  for (const uint64_t value : registers) {
    writer.u64(value);
  }
  return bytes;
}

IbsOp op_from(const IbsCpu& cpu, uint32_t capabilities, uint64_t control, uint64_t data, uint64_t data2,
              uint64_t data3) {
  return decode_ibs_op(ibs_bytes(capabilities, {control, 0x1000, data, data2, data3, 0x2000, 0x3000, 0x4000}), cpu)
      .value();
}

MemoryAccess access_from(const IbsOp& op) {
  return memory_access_of(op).value();
}

TEST(IbsFetch, DecodesAHit) {
  const IbsFetch fetch =
      decode_ibs_fetch(ibs_bytes(zen2_capabilities, {0x02170007ffffffff, 0x1000, 0x2000, 9}), rome).value();
  EXPECT_EQ(fetch.max_count, 1048560U);
  EXPECT_EQ(fetch.count, 1048560U);
  EXPECT_EQ(fetch.latency, 7U);
  EXPECT_TRUE(fetch.completed && fetch.randomized);
  EXPECT_EQ(fetch.cache_miss, false);
  EXPECT_EQ(fetch.page_size_bytes, 4096U);
  EXPECT_EQ(fetch.physical_address, 0x2000U);
  EXPECT_EQ(fetch.tlb_refill_latency, 9U);
  EXPECT_FALSE(fetch.l3_miss.has_value());
}

TEST(IbsFetch, DecodesZen4Misses) {
  const IbsFetch fetch = decode_ibs_fetch(ibs_bytes(zen4_capabilities, {0x3c1f00c700080008, 0x1000, 0}), genoa).value();
  EXPECT_EQ(fetch.max_count, 128U);
  EXPECT_EQ(fetch.latency, 199U);
  for (const auto flag : {fetch.cache_miss, fetch.l2_miss, fetch.l3_miss_only, fetch.op_cache_miss, fetch.l3_miss}) {
    EXPECT_EQ(flag, true);
  }
  EXPECT_FALSE(fetch.physical_address.has_value()) << "the kernel has hidden it";
  EXPECT_FALSE(fetch.tlb_refill_latency.has_value());
}

TEST(IbsFetch, FollowsMilansErrata) {
  const uint64_t control = 0x02370007ffffffff;
  EXPECT_EQ(decode_ibs_fetch(ibs_bytes(zen2_capabilities, {control, 0, 1}), milan).error(), IbsProblem::not_valid);
  const ByteBuffer bytes = ibs_bytes(zen2_capabilities, {control, 1, 1});
  EXPECT_FALSE(decode_ibs_fetch(bytes, milan)->cache_miss.has_value());
  EXPECT_EQ(decode_ibs_fetch(bytes, milan)->page_size_bytes, 16U << 10);
  EXPECT_EQ(decode_ibs_fetch(bytes, rome)->page_size_bytes, 2U << 20);
}

TEST(IbsOp, DecodesAStoreThatHits) {
  const IbsOp op = op_from(rome, zen2_capabilities, 0x9e009e8968, 0xb0002, 2, 0xc60002);
  EXPECT_EQ(op.max_count, 10'000'000U);
  EXPECT_EQ(op.counts_ops, true);
  EXPECT_EQ(op.current_count, 158U);
  EXPECT_EQ(op.completion_to_retire, 2U);
  EXPECT_EQ(op.tag_to_retire, 11U);
  EXPECT_EQ(op.data_source, IbsDataSource::local_node_cache);
  const MemoryAccess access = access_from(op);
  EXPECT_EQ(access.operation, MemoryOperation::store);
  EXPECT_EQ(access.level, MemoryLevel::l1);
  EXPECT_EQ(access.tlb, TlbResult::l1_hit);
  EXPECT_EQ(access.size_bytes, 4U);
  EXPECT_FALSE(access.latency_cycles.has_value());
}

TEST(IbsOp, DecodesALoadOfAModifiedLine) {
  const IbsOp op = op_from(genoa, zen4_capabilities, 0x4500070008, 0x710002, 2, 0x681d1700a1);
  EXPECT_EQ(op.max_count, 128U);
  EXPECT_EQ(op.l3_miss_only, true);
  EXPECT_EQ(op.data_source, IbsDataSource::near_ccx_cache);
  EXPECT_EQ(op.l1_tlb_hit_1g, true);
  EXPECT_EQ(op.open_requests, 7U);
  const MemoryAccess access = access_from(op);
  EXPECT_EQ(access.level, MemoryLevel::other_cache);
  EXPECT_EQ(access.snoop, SnoopResult::hit_modified);
  EXPECT_FALSE(access.remote);
  EXPECT_EQ(access.latency_cycles, 104U);
  EXPECT_EQ(access.size_bytes, 8U);
}

TEST(IbsOp, DecodesAStoreButTakesTheLevelOnlyOfLoads) {
  const IbsOp store = op_from(genoa, zen4_capabilities, 0x2c30006186a, 0x10002550001, 0x13, 0x31960092);
  EXPECT_EQ(store.max_count, 100'000U);
  EXPECT_EQ(store.tag_to_retire, 597U);
  EXPECT_TRUE(store.microcode);
  EXPECT_EQ(store.size_bytes, 32U);
  EXPECT_EQ(store.open_requests, 12U);
  EXPECT_EQ(access_from(store).level, MemoryLevel::unknown);

  const MemoryAccess load = access_from(op_from(genoa, zen4_capabilities, 0x2c30006186a, 0, 0x13, 0x31960091));
  EXPECT_EQ(load.level, MemoryLevel::dram);
  EXPECT_TRUE(load.remote);
}

TEST(IbsOp, DecodesALoadWithFieldsThatAreSetButMeaningless) {
  const ByteBuffer bytes = ibs_bytes(0xbff, {0x5410007f424, 0xffffffff81143526, 0x4f70200, 0x23, 0x1dc14d700a1,
                                             0xffff899f7c3b5784, 0x11f7c3b5784, 0xffffffff81143534});
  const IbsOp op = decode_ibs_op(bytes, genoa).value();
  EXPECT_EQ(op.max_count, 1'000'000U);
  EXPECT_EQ(op.current_count, 1345U);
  EXPECT_EQ(op.rip, RuntimeAddress{0xffffffff81143526});
  EXPECT_FALSE(op.branch_target || op.branch_taken || op.line_owned);
  const MemoryAccess access = access_from(op);
  EXPECT_EQ(access.level, MemoryLevel::dram);
  EXPECT_EQ(access.latency_cycles, 476U);
  EXPECT_EQ(access.address, RuntimeAddress{0xffff899f7c3b5784});
  EXPECT_EQ(access.physical_address, 0x11f7c3b5784U);

  for (size_t size = 0; size < 4 + 7 * 8; ++size) {
    EXPECT_EQ(decode_ibs_op(Bytes(bytes).first(size), genoa).error(), IbsProblem::too_short);
  }
}

TEST(IbsOp, HonoursTheValidityBits) {
  const IbsOp op = op_from(genoa, zen4_capabilities, enabled_and_valid, uint64_t{1} << 38, 0, 0x0d);
  EXPECT_FALSE(op.rip || op.address || op.physical_address || op.l1_tlb_miss || op.miss_latency || op.data_source);
  EXPECT_FALSE(memory_access_of(op_from(genoa, zen4_capabilities, enabled_and_valid, 0, 0, 0)));
  EXPECT_EQ(decode_ibs_op(ibs_bytes(0, {0x20000, 0, 0, 0, 0, 0, 0}), genoa).error(), IbsProblem::not_valid);
}

TEST(IbsOp, IgnoresTheSourceOfAJoinedMissOnMilan) {
  const IbsOp op = op_from(milan, zen2_capabilities, enabled_and_valid, 0, 3, 0x681d1700a1);
  EXPECT_FALSE(op.data_source || op.l2_miss || op.open_requests);
  EXPECT_EQ(access_from(op).level, MemoryLevel::fill_buffer);
}

TEST(IbsOp, KnowsZen5Additions) {
  const uint32_t capabilities = zen4_capabilities | 1U << 12 | 1U << 16 | 1U << 19;
  const uint64_t control = enabled_and_valid | uint64_t{0x13} << 59;
  const IbsOp op = op_from({.family = 0x1a}, capabilities, control, 0, 0x240, 0x60011);
  EXPECT_EQ(op.latency_threshold, 512U);
  EXPECT_EQ(op.page_size_bytes, 2U << 20);
  EXPECT_FALSE(op.l1_tlb_hit_2m.has_value());
  EXPECT_EQ(op.data_source, IbsDataSource::extension_memory);
  EXPECT_EQ(op.remote_socket, true);
  EXPECT_EQ(op.streaming_store, false);
}

}  // namespace
}  // namespace scorch::records
