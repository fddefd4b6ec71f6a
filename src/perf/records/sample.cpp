#include "perf/records/sample.h"

#include <algorithm>
#include <bit>

namespace scorch::records {
namespace {

/// What nearly every sample is made of.
constexpr uint64_t common_fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                   PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                   PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN;

size_t words_of_times(uint64_t format) {
  return size_t{(format & PERF_FORMAT_TOTAL_TIME_ENABLED) != 0} + ((format & PERF_FORMAT_TOTAL_TIME_RUNNING) != 0);
}

size_t words_per_counter(uint64_t format) {
  return size_t{1} + ((format & PERF_FORMAT_ID) != 0) + ((format & read_lost_flag) != 0);
}

[[gnu::always_inline]] inline Bytes take_read_values(uint64_t format, ByteCursor& cursor) {
  const Bytes start = cursor.rest();
  const uint64_t count = (format & PERF_FORMAT_GROUP) ? cursor.u64() : 1;
  cursor.words(words_of_times(format));
  cursor.items(count, 8 * words_per_counter(format));
  return start.first(start.size() - cursor.remaining());
}

SampledRegisters take_registers(uint64_t mask, ByteCursor& cursor) {
  const uint64_t abi = cursor.u64();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return {};
  return {.abi = abi, .mask = mask, .values = cursor.words(std::popcount(mask))};
}

Bytes take_stack(ByteCursor& cursor) {
  const Bytes stack = cursor.bytes(cursor.u64());
  if (stack.empty()) return {};
  const uint64_t valid_size = cursor.u64();
  if (valid_size <= stack.size()) return stack.first(valid_size);
  cursor.fail();
  return {};
}

void take_branches(uint64_t branch_type, ByteCursor& cursor, Sample& sample) {
  const uint64_t count = cursor.u64();
  if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX) sample.branch_hw_index = cursor.u64();
  sample.branches = Words(cursor.items(count, sizeof(perf_branch_entry)));
  if (branch_type & branch_counters_flag) sample.branch_counters = cursor.words(count);
}

/// The fields after the call chain. Gives the bytes that are left over.
[[gnu::noinline]] std::optional<size_t> take_rare_fields(const perf_event_attr& attr, Bytes rest, Sample& sample) {
  const uint64_t fields = attr.sample_type;
  ByteCursor cursor(rest);
  if (fields & PERF_SAMPLE_RAW) sample.raw = cursor.bytes(cursor.u32());
  if (fields & PERF_SAMPLE_BRANCH_STACK) take_branches(attr.branch_sample_type, cursor, sample);
  if (fields & PERF_SAMPLE_REGS_USER) sample.user_registers = take_registers(attr.sample_regs_user, cursor);
  if (fields & PERF_SAMPLE_STACK_USER) sample.user_stack = take_stack(cursor);
  if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)) sample.weight = cursor.u64();
  if (fields & PERF_SAMPLE_DATA_SRC) sample.data_source = cursor.u64();
  if (fields & PERF_SAMPLE_TRANSACTION) sample.transaction = cursor.u64();
  if (fields & PERF_SAMPLE_REGS_INTR) sample.interrupt_registers = take_registers(attr.sample_regs_intr, cursor);
  if (fields & PERF_SAMPLE_PHYS_ADDR) sample.physical_address = cursor.u64();
  if (fields & PERF_SAMPLE_CGROUP) sample.cgroup = cursor.u64();
  if (fields & PERF_SAMPLE_DATA_PAGE_SIZE) sample.data_page_size = cursor.u64();
  if (fields & PERF_SAMPLE_CODE_PAGE_SIZE) sample.code_page_size = cursor.u64();
  if (fields & PERF_SAMPLE_AUX) sample.aux = cursor.bytes(cursor.u64());
  if (!cursor.ok()) return std::nullopt;
  return cursor.remaining();
}

/// Gives the bytes that are left over. The cursor's address goes nowhere, so that it lives in registers.
[[gnu::always_inline]] inline std::optional<size_t> take_fields(const perf_event_attr& attr, RecordView record,
                                                                Sample& sample) {
  const uint64_t fields = attr.sample_type;
  ByteCursor cursor(record.bytes());
  cursor.skip(RecordView::header_size);
  sample.level = record.level();
  sample.exact_ip = (record.misc() & PERF_RECORD_MISC_EXACT_IP) != 0;
  if (fields & PERF_SAMPLE_IDENTIFIER) sample.id = cursor.u64();
  if (fields & PERF_SAMPLE_IP) sample.ip = RuntimeAddress{cursor.u64()};
  if (fields & PERF_SAMPLE_TID) {
    sample.pid = cursor.i32();
    sample.tid = cursor.i32();
  }
  if (fields & PERF_SAMPLE_TIME) sample.time = cursor.u64();
  if (fields & PERF_SAMPLE_ADDR) sample.address = cursor.u64();
  if (fields & PERF_SAMPLE_ID) sample.id = cursor.u64();
  if (fields & PERF_SAMPLE_STREAM_ID) sample.stream_id = cursor.u64();
  if (fields & PERF_SAMPLE_CPU) {
    sample.cpu = cursor.i32();
    cursor.skip(4);
  }
  sample.period = (fields & PERF_SAMPLE_PERIOD) ? cursor.u64() : attr.sample_period;
  if (fields & PERF_SAMPLE_READ) sample.read = take_read_values(attr.read_format, cursor);
  if (fields & PERF_SAMPLE_CALLCHAIN) sample.callchain = cursor.words(cursor.u64());
  if (!cursor.ok()) return std::nullopt;
  if ((fields & ~common_fields) == 0) return cursor.remaining();
  return take_rare_fields(attr, cursor.rest(), sample);
}

}  // namespace

bool parse_sample(const perf_event_attr& attr, RecordView record, Sample& sample) {
  return take_fields(attr, record, sample).has_value();
}

std::optional<size_t> measure_sample(const perf_event_attr& attr, RecordView record) {
  Sample unused;
  const std::optional<size_t> left_over = take_fields(attr, record, unused);
  if (!left_over) return std::nullopt;
  return record.size() - *left_over;
}

ReadValues::ReadValues(uint64_t read_format, Bytes bytes) : format_(read_format), words_(bytes) {}

size_t ReadValues::size() const {
  const size_t times = words_of_times(format_);
  if (!(format_ & PERF_FORMAT_GROUP)) return words_.size() >= times + words_per_counter(format_) ? 1 : 0;
  if (words_.size() < 1 + times) return 0;
  return std::min<uint64_t>(words_[0], (words_.size() - 1 - times) / words_per_counter(format_));
}

CounterValue ReadValues::operator[](size_t index) const {
  // The times follow the first word: a group's count, or a lone counter's value.
  const size_t after_times = 1 + words_of_times(format_);
  const bool is_group = (format_ & PERF_FORMAT_GROUP) != 0;
  size_t next = after_times + index * words_per_counter(format_);
  CounterValue counter;
  counter.value = is_group ? words_[next++] : words_[0];
  if (format_ & PERF_FORMAT_ID) counter.id = words_[next++];
  if (format_ & read_lost_flag) counter.lost = words_[next];
  return counter;
}

std::optional<Nanoseconds> ReadValues::time_enabled() const {
  if (!(format_ & PERF_FORMAT_TOTAL_TIME_ENABLED) || words_.size() < 2) return std::nullopt;
  return words_[1];
}

std::optional<Nanoseconds> ReadValues::time_running() const {
  const size_t index = words_of_times(format_);
  if (!(format_ & PERF_FORMAT_TOTAL_TIME_RUNNING) || words_.size() <= index) return std::nullopt;
  return words_[index];
}

}  // namespace scorch::records
