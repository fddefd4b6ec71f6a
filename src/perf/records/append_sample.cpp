#include <algorithm>

#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch::records {
namespace {

constexpr size_t largest_aligned_record = RecordView::max_size / 8 * 8;

size_t padding_after(size_t size) {
  return (8 - size % 8) % 8;
}

void put_padded_bytes(Bytes bytes, ByteWriter& writer) {
  writer.u64(bytes.size() + padding_after(bytes.size()));
  writer.bytes(bytes);
  writer.zeros(padding_after(bytes.size()));
}

void put_registers(const SampledRegisters& registers, ByteWriter& writer) {
  writer.u64(registers.abi);
  if (registers.abi != PERF_SAMPLE_REGS_ABI_NONE) writer.bytes(registers.values.bytes());
}

void put_leading_fields(uint64_t fields, const Sample& sample, ByteWriter& writer) {
  if (fields & PERF_SAMPLE_IDENTIFIER) writer.u64(sample.id);
  if (fields & PERF_SAMPLE_IP) writer.u64(raw(sample.ip));
  if (fields & PERF_SAMPLE_TID) {
    writer.i32(sample.pid);
    writer.i32(sample.tid);
  }
  if (fields & PERF_SAMPLE_TIME) writer.u64(sample.time);
  if (fields & PERF_SAMPLE_ADDR) writer.u64(sample.address);
  if (fields & PERF_SAMPLE_ID) writer.u64(sample.id);
  if (fields & PERF_SAMPLE_STREAM_ID) writer.u64(sample.stream_id);
  if (fields & PERF_SAMPLE_CPU) {
    writer.i32(sample.cpu);
    writer.u32(0);
  }
  if (fields & PERF_SAMPLE_PERIOD) writer.u64(sample.period);
  if (fields & PERF_SAMPLE_READ) writer.bytes(sample.read);
  if (fields & PERF_SAMPLE_CALLCHAIN) {
    writer.u64(sample.callchain.size());
    writer.bytes(sample.callchain.bytes());
  }
}

void put_trailing_fields(const perf_event_attr& attr, const Sample& sample, ByteWriter& writer) {
  const uint64_t fields = attr.sample_type;
  if (fields & PERF_SAMPLE_RAW) {
    const size_t padding = padding_after(4 + sample.raw.size());
    writer.u32(static_cast<uint32_t>(sample.raw.size() + padding));
    writer.bytes(sample.raw);
    writer.zeros(padding);
  }
  if (fields & PERF_SAMPLE_BRANCH_STACK) {
    writer.u64(sample.branches.size() / 3);
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) writer.u64(sample.branch_hw_index);
    writer.bytes(sample.branches.bytes());
    if (attr.branch_sample_type & branch_counters_flag) writer.bytes(sample.branch_counters.bytes());
  }
  if (fields & PERF_SAMPLE_REGS_USER) put_registers(sample.user_registers, writer);
  if (fields & PERF_SAMPLE_STACK_USER) {
    put_padded_bytes(sample.user_stack, writer);
    if (!sample.user_stack.empty()) writer.u64(sample.user_stack.size());
  }
  if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)) writer.u64(sample.weight);
  if (fields & PERF_SAMPLE_DATA_SRC) writer.u64(sample.data_source);
  if (fields & PERF_SAMPLE_TRANSACTION) writer.u64(sample.transaction);
  if (fields & PERF_SAMPLE_REGS_INTR) put_registers(sample.interrupt_registers, writer);
  if (fields & PERF_SAMPLE_PHYS_ADDR) writer.u64(sample.physical_address);
  if (fields & PERF_SAMPLE_CGROUP) writer.u64(sample.cgroup);
  if (fields & PERF_SAMPLE_DATA_PAGE_SIZE) writer.u64(sample.data_page_size);
  if (fields & PERF_SAMPLE_CODE_PAGE_SIZE) writer.u64(sample.code_page_size);
  if (fields & PERF_SAMPLE_AUX) put_padded_bytes(sample.aux, writer);
}

/// Appends the record if it fits. Otherwise appends nothing, and gives the bytes by which it is too long.
size_t try_append_sample(const perf_event_attr& attr, const Sample& sample, ByteBuffer& out) {
  const auto misc = static_cast<uint16_t>(raw(sample.level) | (sample.exact_ip ? PERF_RECORD_MISC_EXACT_IP : 0));
  const size_t start = begin_record(RecordType::sample, misc, out);
  ByteWriter writer(out);
  put_leading_fields(attr.sample_type, sample, writer);
  put_trailing_fields(attr, sample, writer);

  const size_t size = out.size() - start;
  if (size > largest_aligned_record) {
    out.resize(start);
    return size - largest_aligned_record;
  }
  end_record(start, out);
  return 0;
}

/// Takes up to `excess` bytes off the end of `bytes`, and off `excess`.
void shorten_by(Bytes& bytes, size_t& excess) {
  const size_t cut = std::min(bytes.size() / 8 * 8, excess);
  bytes = bytes.first(bytes.size() - cut);
  excess -= cut;
}

/// `kept`, marked as cut. The mark takes the place of the outermost frames, so the chain does not grow.
std::vector<uint64_t> marked_as_cut(Words kept) {
  std::vector<uint64_t> chain;
  for (size_t size = kept.size(); size > 0; --size) {
    chain.clear();
    for (size_t index = 0; index + 1 < size; ++index) {
      chain.push_back(kept[index]);
    }
    mark_end(chain, StackEnd::depth_limit);
    if (chain.size() <= kept.size()) return chain;
  }
  return {};
}

}  // namespace

void append_sample(const perf_event_attr& attr, const Sample& sample, ByteBuffer& out) {
  size_t excess = try_append_sample(attr, sample, out);
  if (excess == 0) return;

  Sample shorter = sample;
  if (attr.sample_type & PERF_SAMPLE_AUX) shorten_by(shorter.aux, excess);
  if (attr.sample_type & PERF_SAMPLE_STACK_USER) shorten_by(shorter.user_stack, excess);
  std::vector<uint64_t> chain;
  if (excess > 0) {
    Bytes kept = sample.callchain.bytes();
    shorten_by(kept, excess);
    chain = marked_as_cut(Words(kept));
    shorter.callchain = Words(std::span<const uint64_t>(chain));
  }
  // A full record can have had no room for the count of a call chain that was added to it.
  if (try_append_sample(attr, shorter, out) == 0) return;
  shorter.raw = {};
  shorter.branches = {};
  shorter.branch_counters = {};
  try_append_sample(attr, shorter, out);
}

}  // namespace scorch::records
