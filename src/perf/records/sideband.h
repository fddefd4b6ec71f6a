// The records around the samples that say who ran what. Parsers return nothing for a record that is too short, and
// their strings point into the record.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string_view>

#include "base/module.h"
#include "perf/records/record.h"

namespace scorch::records {

/// PERF_RECORD_MISC_LOST_SAMPLES_BPF
inline constexpr uint16_t dropped_by_a_filter = 1 << 15;

/// The `sample_id_all` trailer.
struct SampleId {
  Pid pid = 0;
  Pid tid = 0;
  Timestamp time = 0;
  uint64_t id = 0;
  uint64_t stream_id = 0;
  uint32_t cpu = 0;
};

/// MMAP and MMAP2.
struct Mmap {
  CpuLevel level = CpuLevel::user;
  Pid pid = 0;
  Pid tid = 0;
  RuntimeAddress start{};
  uint64_t length = 0;
  uint64_t page_offset = 0;
  /// A record holds one or the other; the build id wins when both are given to `append_mmap`.
  Inode inode;
  BuildId build_id;
  /// For the old MMAP, PROT_EXEC unless it is marked as data.
  uint32_t protection = 0;
  uint32_t flags = 0;
  std::string_view path;
};

struct Comm {
  Pid pid = 0;
  Pid tid = 0;
  std::string_view name;
  bool is_exec = false;
};

/// FORK and EXIT.
struct Task {
  Pid pid = 0;
  Pid parent_pid = 0;
  Pid tid = 0;
  Pid parent_tid = 0;
  Timestamp time = 0;
  /// Made from /proc for a process that already ran: it does not inherit its parent's mappings.
  bool synthesized = false;
};

struct Ksymbol {
  RuntimeAddress start{};
  uint32_t length = 0;
  uint16_t kind = 0;
  bool unregistered = false;
  std::string_view name;
};

/// The bytes of the trailer that `attr` calls for.
size_t sample_id_size(const perf_event_attr& attr);

std::optional<SampleId> parse_sample_id(const perf_event_attr& attr, RecordView record);
std::optional<Mmap> parse_mmap(RecordView record);
std::optional<Comm> parse_comm(RecordView record);
std::optional<Task> parse_task(RecordView record);
std::optional<Ksymbol> parse_ksymbol(RecordView record);
/// The count of a LOST or LOST_SAMPLES record.
std::optional<uint64_t> parse_lost(RecordView record);

/// For records that have no function of their own: what is appended to `out` between the two calls is the body.
size_t begin_record(RecordType type, uint16_t misc, ByteBuffer& out);
/// Pads to 8 bytes and fills in the size, which must be within `RecordView::max_size`.
void end_record(size_t start, ByteBuffer& out);
/// The same for a kernel record, which ends with the trailer that `attr` calls for.
void end_record(size_t start, const perf_event_attr& attr, const SampleId& id, ByteBuffer& out);

/// Each appends one record, with the trailer that `attr` calls for.
void append_mmap(const perf_event_attr& attr, const Mmap& mmap, const SampleId& id, ByteBuffer& out);
void append_comm(const perf_event_attr& attr, const Comm& comm, const SampleId& id, ByteBuffer& out);
void append_task(const perf_event_attr& attr, RecordType type, const Task& task, const SampleId& id, ByteBuffer& out);
void append_ksymbol(const perf_event_attr& attr, const Ksymbol& symbol, const SampleId& id, ByteBuffer& out);
void append_lost(const perf_event_attr& attr, uint64_t count, const SampleId& id, ByteBuffer& out);
/// Says that samples nearby stand for several periods each. It is a LOST_SAMPLES record with the flag that perf sets
/// for what a BPF filter dropped. Its count is 0, because no weight is missing and older perfs would report a loss.
void append_thinning_mark(const perf_event_attr& attr, const SampleId& id, ByteBuffer& out);
bool is_thinning_mark(RecordView record);

}  // namespace scorch::records
