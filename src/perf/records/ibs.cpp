#include "perf/records/ibs.h"

#include <array>

#include "perf/records/bit_field.h"

namespace scorch::records {
namespace {

/// Errata 1197, 1238, 1293 and 1347.
bool has_milan_errata(const IbsCpu& cpu) {
  return cpu.family == 0x19 && cpu.model <= 0x0f;
}

bool lacks_line_state(const IbsCpu& cpu) {
  return has_milan_errata(cpu) || (cpu.family == 0x19 && cpu.model >= 0x20 && cpu.model <= 0x5f);
}

template <class Decoded>
bool can(const Decoded& decoded, IbsCapability capability) {
  return bit_at(decoded.capabilities, raw(capability));
}

template <class T>
std::optional<T> valid_if(bool valid, T value) {
  return valid ? std::optional(value) : std::nullopt;
}

std::optional<uint32_t> ibs_page_size(uint32_t code, bool with_16k) {
  static constexpr std::array<uint32_t, 4> usual = {4 << 10, 2 << 20, 1 << 30, 0};
  static constexpr std::array<uint32_t, 4> milan = {4 << 10, 16 << 10, 2 << 20, 1 << 30};
  const uint32_t size = (with_16k ? milan : usual)[code];
  return valid_if(size != 0, size);
}

/// Older kernels leave out the later registers even where the processor has them.
std::optional<uint64_t> optional_register(ByteCursor& cursor, bool exists) {
  if (!exists || cursor.remaining() < sizeof(uint64_t)) return std::nullopt;
  return cursor.u64();
}

void decode_op_control(IbsOp& op) {
  const bool extended = can(op, IbsCapability::extended_count);
  const uint32_t high_count = extended ? bits_at(op.control, 20, 26) : 0;
  op.max_count = (high_count << 16 | bits_at(op.control, 0, 15)) * 16;
  op.current_count = valid_if(can(op, IbsCapability::readable_count), bits_at(op.control, 32, extended ? 58 : 51));
  op.counts_ops = valid_if(can(op, IbsCapability::count_control), bit_at(op.control, 19));
  op.l3_miss_only = valid_if(can(op, IbsCapability::zen4), bit_at(op.control, 16));
  op.latency_filter = valid_if(can(op, IbsCapability::load_latency_filter), bit_at(op.control, 63));
  op.latency_threshold = valid_if(op.latency_filter.value_or(false), (bits_at(op.control, 59, 62) + 1) * 128);
}

void decode_op_retirement(IbsOp& op) {
  op.completion_to_retire = bits_at(op.data, 0, 15);
  op.tag_to_retire = bits_at(op.data, 16, 31);
  op.branch = bit_at(op.data, 37);
  op.branch_is_return = valid_if(op.branch, bit_at(op.data, 34));
  op.branch_taken = valid_if(op.branch, bit_at(op.data, 35));
  op.branch_mispredicted = valid_if(op.branch, bit_at(op.data, 36));
  op.branch_fused = valid_if(can(op, IbsCapability::fused_branch), bit_at(op.data, 39));
  op.microcode = bit_at(op.data, 40);
}

void decode_op_cache(IbsOp& op) {
  op.load = bit_at(op.data3, 0);
  op.store = bit_at(op.data3, 1);
  op.cache_miss = bit_at(op.data3, 7);
  op.misaligned = bit_at(op.data3, 8);
  op.write_combining = bit_at(op.data3, 13);
  op.uncached = bit_at(op.data3, 14);
  op.locked = bit_at(op.data3, 15);
  op.no_miss_buffer = bit_at(op.data3, 16);
  op.physical_address_valid = bit_at(op.data3, 18);
  op.software_prefetch = bit_at(op.data3, 21);
  if (const uint32_t width = bits_at(op.data3, 22, 25)) op.size_bytes = 1U << (width - 1);
  op.miss_latency = valid_if(op.load && op.cache_miss, bits_at(op.data3, 32, 47));
}

void decode_op_tlb(IbsOp& op) {
  const bool has_page_size = can(op, IbsCapability::dtlb_page_size);
  if (!op.address || (has_page_size && !op.physical_address_valid)) return;
  op.l1_tlb_miss = bit_at(op.data3, 2);
  op.l2_tlb_miss = bit_at(op.data3, 3);
  op.tlb_refill_latency = bits_at(op.data3, 48, 63);
  if (has_page_size) {
    op.page_size_bytes = ibs_page_size(bits_at(op.data3, 4, 5), false);
    return;
  }
  op.l1_tlb_hit_2m = bit_at(op.data3, 4);
  op.l1_tlb_hit_1g = bit_at(op.data3, 5);
  op.l2_tlb_hit_2m = bit_at(op.data3, 6);
  op.l2_tlb_hit_1g = bit_at(op.data3, 19);
}

IbsDataSource ibs_source_for(uint32_t code, bool zen4) {
  using S = IbsDataSource;
  static constexpr std::array<S, 8> before_zen4 = {S::reserved,          S::reserved, S::local_node_cache, S::dram,
                                                   S::remote_node_cache, S::reserved, S::reserved,         S::io};
  static constexpr std::array<S, 32> since_zen4 = {S::reserved,
                                                   S::local_ccx_cache,
                                                   S::near_ccx_cache,
                                                   S::dram,
                                                   S::reserved,
                                                   S::far_ccx_cache,
                                                   S::long_latency_memory,
                                                   S::io,
                                                   S::extension_memory,
                                                   S::reserved,
                                                   S::reserved,
                                                   S::reserved,
                                                   S::peer_agent_memory};
  return zen4 ? since_zen4[code] : before_zen4[code];
}

void decode_op_source(IbsOp& op, uint64_t data2, const IbsCpu& cpu) {
  if (has_milan_errata(cpu) && (op.software_prefetch || op.no_miss_buffer)) return;
  op.data2 = data2;
  op.l2_miss = bit_at(op.data3, 20);
  op.open_requests = bits_at(op.data3, 26, 31);
  op.remote_node = bit_at(data2, 4);
  op.streaming_store = valid_if(can(op, IbsCapability::streaming_and_socket), bit_at(data2, 8));
  op.remote_socket = valid_if(can(op, IbsCapability::streaming_and_socket), bit_at(data2, 9));

  const bool zen4 = can(op, IbsCapability::zen4);
  const uint32_t code = (zen4 ? bits_at(data2, 6, 7) << 3 : 0) | bits_at(data2, 0, 2);
  if (code == 0) return;
  op.data_source_code = code;
  op.data_source = ibs_source_for(code, zen4);
  const bool from_cache = code == 2 || (zen4 && (code == 1 || code == 5));
  op.line_owned = valid_if(from_cache && !lacks_line_state(cpu), bit_at(data2, 5));
}

MemoryLevel level_of_ibs_source(IbsDataSource source) {
  switch (source) {
    case IbsDataSource::local_node_cache:
    case IbsDataSource::local_ccx_cache:
      return MemoryLevel::l3;
    case IbsDataSource::remote_node_cache:
    case IbsDataSource::near_ccx_cache:
    case IbsDataSource::far_ccx_cache:
      return MemoryLevel::other_cache;
    case IbsDataSource::dram:
      return MemoryLevel::dram;
    case IbsDataSource::long_latency_memory:
      return MemoryLevel::persistent_memory;
    case IbsDataSource::io:
      return MemoryLevel::io;
    case IbsDataSource::extension_memory:
      return MemoryLevel::cxl;
    default:
      return MemoryLevel::unknown;
  }
}

void classify_ibs_level(const IbsOp& op, MemoryAccess& access) {
  const IbsDataSource source = op.data_source.value_or(IbsDataSource::reserved);
  const MemoryLevel supplier = level_of_ibs_source(source);
  if (op.uncached && source != IbsDataSource::io) {
    access.level = MemoryLevel::uncached;
  } else if (!op.cache_miss) {
    access.level = MemoryLevel::l1;
  } else if (!op.l2_miss.value_or(true)) {
    access.level = MemoryLevel::l2;
  } else if (op.load && supplier != MemoryLevel::unknown) {
    access.level = supplier;
    const bool is_memory = supplier >= MemoryLevel::dram && supplier <= MemoryLevel::cxl;
    access.remote = source == IbsDataSource::remote_node_cache || source == IbsDataSource::far_ccx_cache ||
                    (is_memory && op.remote_node.value_or(false));
    if (op.line_owned) access.snoop = *op.line_owned ? SnoopResult::hit : SnoopResult::hit_modified;
  } else if (op.no_miss_buffer) {
    access.level = MemoryLevel::fill_buffer;
  }
}

TlbResult ibs_tlb_result(const IbsOp& op) {
  if (!op.l1_tlb_miss) return TlbResult::unknown;
  if (!*op.l1_tlb_miss) return TlbResult::l1_hit;
  return op.l2_tlb_miss.value_or(false) ? TlbResult::miss : TlbResult::l2_hit;
}

}  // namespace

tl::expected<IbsFetch, IbsProblem> decode_ibs_fetch(Bytes raw_data, const IbsCpu& cpu) {
  ByteCursor cursor(raw_data);
  IbsFetch fetch;
  fetch.capabilities = cursor.u32() | cpu.capabilities;
  const uint64_t control = fetch.control = cursor.u64();
  fetch.address = RuntimeAddress{cursor.u64()};
  const uint64_t physical_address = cursor.u64();
  if (!cursor.ok()) return tl::unexpected(IbsProblem::too_short);
  const bool milan = has_milan_errata(cpu);
  if (!bit_at(control, 48) || !bit_at(control, 49) || (milan && raw(fetch.address) == 0)) {
    return tl::unexpected(IbsProblem::not_valid);
  }

  fetch.max_count = bits_at(control, 0, 15) * 16;
  fetch.count = bits_at(control, 16, 31) * 16;
  fetch.latency = bits_at(control, 32, 47);
  fetch.completed = bit_at(control, 50);
  fetch.cache_miss = valid_if(!milan, bit_at(control, 51));
  fetch.physical_address_valid = bit_at(control, 52);
  if (fetch.physical_address_valid) fetch.page_size_bytes = ibs_page_size(bits_at(control, 53, 54), milan);
  // The kernel hides physical addresses from unprivileged users by zeroing them.
  fetch.physical_address = valid_if(fetch.physical_address_valid && physical_address != 0, physical_address);
  fetch.l1_tlb_miss = bit_at(control, 55);
  fetch.l2_tlb_miss = bit_at(control, 56);
  fetch.randomized = bit_at(control, 57);
  fetch.l2_miss = valid_if(fetch.completed, bit_at(control, 58));
  if (can(fetch, IbsCapability::zen4)) {
    fetch.l3_miss_only = bit_at(control, 59);
    fetch.op_cache_miss = bit_at(control, 60);
    fetch.l3_miss = bit_at(control, 61);
  }
  fetch.extended_control = optional_register(cursor, can(fetch, IbsCapability::extended_fetch_control));
  if (fetch.extended_control) fetch.tlb_refill_latency = bits_at(*fetch.extended_control, 0, 15);
  return fetch;
}

tl::expected<IbsOp, IbsProblem> decode_ibs_op(Bytes raw_data, const IbsCpu& cpu) {
  ByteCursor cursor(raw_data);
  IbsOp op;
  op.capabilities = cursor.u32() | cpu.capabilities;
  op.control = cursor.u64();
  const RuntimeAddress rip{cursor.u64()};
  op.data = cursor.u64();
  const uint64_t data2 = cursor.u64();
  op.data3 = cursor.u64();
  const RuntimeAddress address{cursor.u64()};
  const uint64_t physical_address = cursor.u64();
  if (!cursor.ok()) return tl::unexpected(IbsProblem::too_short);
  if (!bit_at(op.control, 17) || !bit_at(op.control, 18)) return tl::unexpected(IbsProblem::not_valid);

  op.rip = valid_if(!can(op, IbsCapability::rip_invalid_check) || !bit_at(op.data, 38), rip);
  op.address = valid_if(bit_at(op.data3, 17), address);
  decode_op_control(op);
  decode_op_retirement(op);
  decode_op_cache(op);
  decode_op_tlb(op);
  decode_op_source(op, data2, cpu);
  op.physical_address = valid_if(op.physical_address_valid && physical_address != 0, physical_address);

  const uint64_t target = optional_register(cursor, can(op, IbsCapability::branch_target)).value_or(0);
  op.branch_target = valid_if(op.branch && target != 0, RuntimeAddress{target});
  op.data4 = optional_register(cursor, can(op, IbsCapability::data4));
  if (op.data4) op.load_resync = bit_at(*op.data4, 0);
  return op;
}

std::optional<MemoryAccess> memory_access_of(const IbsOp& op) {
  if (!op.load && !op.store) return std::nullopt;
  MemoryAccess access;
  access.operation = op.load ? MemoryOperation::load : MemoryOperation::store;
  classify_ibs_level(op, access);
  access.locked = op.locked;
  access.tlb = ibs_tlb_result(op);
  access.latency_cycles = op.miss_latency;
  access.address = op.address;
  access.physical_address = op.physical_address;
  access.size_bytes = op.size_bytes;
  return access;
}

std::string_view name_of(IbsDataSource source) {
  static constexpr std::array names = {"reserved",
                                       "local node cache",
                                       "remote node cache",
                                       "local CCX cache",
                                       "near CCX cache",
                                       "far CCX cache",
                                       "DRAM",
                                       "long-latency memory",
                                       "I/O",
                                       "extension memory",
                                       "peer agent memory"};
  return names[raw(source)];
}

}  // namespace scorch::records
