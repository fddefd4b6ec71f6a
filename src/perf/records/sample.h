// The fields of a sample record. Parsing copies nothing and allocates nothing.
#pragma once

#include <linux/perf_event.h>

#include <optional>

#include "base/bytes.h"
#include "base/ids.h"
#include "perf/records/record.h"
#include "perf/records/stack_end.h"

namespace scorch::records {

/// PERF_SAMPLE_BRANCH_COUNTERS, which is newer than the kernel headers that scorch builds with.
inline constexpr uint64_t branch_counters_flag = uint64_t{1} << 19;
/// PERF_FORMAT_LOST
inline constexpr uint64_t read_lost_flag = uint64_t{1} << 4;

struct SampledRegisters {
  /// PERF_SAMPLE_REGS_ABI_*; 0 when there are none, as in a kernel thread.
  uint64_t abi = 0;
  /// One value per set bit of `mask`, in order.
  uint64_t mask = 0;
  Words values;
};

/// Views into one record. A field that the event does not sample keeps its default.
struct Sample {
  CpuLevel level = CpuLevel::unknown;
  bool exact_ip = false;
  RuntimeAddress ip{};
  Pid pid = -1;
  Pid tid = -1;
  Timestamp time = 0;
  uint64_t address = 0;
  uint64_t id = 0;
  uint64_t stream_id = 0;
  int32_t cpu = -1;
  /// The attribute's period where the sample holds none.
  uint64_t period = 0;
  /// Laid out by the attribute's `read_format`: see `ReadValues`.
  Bytes read;
  /// Innermost first, with PERF_CONTEXT_* markers.
  Words callchain;
  Bytes raw;
  /// Three words per branch: from, to, flags.
  Words branches;
  uint64_t branch_hw_index = 0;
  /// One word per branch, with `branch_counters_flag`.
  Words branch_counters;
  SampledRegisters user_registers;
  /// The valid part only. It starts at the user stack pointer.
  Bytes user_stack;
  /// With PERF_SAMPLE_WEIGHT_STRUCT, three fields in one word.
  uint64_t weight = 0;
  uint64_t data_source = 0;
  uint64_t transaction = 0;
  SampledRegisters interrupt_registers;
  uint64_t physical_address = 0;
  uint64_t cgroup = 0;
  uint64_t data_page_size = 0;
  uint64_t code_page_size = 0;
  Bytes aux;
};

/// Overwrites the fields that `attr` samples and leaves the others, so one Sample serves a loop over one event.
/// False if the record is too short for what it claims to hold.
bool parse_sample(const perf_event_attr& attr, RecordView record, Sample& sample);

/// The size that the record's fields add up to, header included. Nothing if it is too short for them.
std::optional<size_t> measure_sample(const perf_event_attr& attr, RecordView record);

/// The inverse of `parse_sample`, for `attr.sample_type`. What would overflow the record is cut: first AUX data and
/// stack memory, then the call chain, which is marked. The other fields must fit, as those of a parsed sample do.
void append_sample(const perf_event_attr& attr, const Sample& sample, ByteBuffer& out);

struct CounterValue {
  uint64_t value = 0;
  uint64_t id = 0;
  uint64_t lost = 0;
};

/// Counter values as `read_format` lays them out, in a sample, a READ record or the result of `read`.
class ReadValues {
 public:
  ReadValues(uint64_t read_format, Bytes bytes);

  size_t size() const;
  CounterValue operator[](size_t index) const;
  std::optional<Nanoseconds> time_enabled() const;
  std::optional<Nanoseconds> time_running() const;

 private:
  uint64_t format_;
  Words words_;
};

}  // namespace scorch::records
