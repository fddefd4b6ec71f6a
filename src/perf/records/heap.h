// What a recording holds of the heap: a note in each sample of `alloc`, and a record for the release of each sampled
// block. See docs/internals/heap.md.
#pragma once

#include <optional>
#include <string_view>

#include "base/ids.h"
#include "perf/records/event_kind.h"
#include "perf/records/record.h"

namespace scorch::records {

/// The raw data of a sample, whose period is the bytes that the block stands for.
struct AllocationNote {
  /// 0 if the block's release was not watched for.
  uint64_t address = 0;
  uint64_t size = 0;
};

void append_allocation_note(const AllocationNote& note, ByteBuffer& out);
std::optional<AllocationNote> parse_allocation_note(Bytes raw);

/// The `misc` of a FINISHED_INIT record that holds a release. It is one of `perfdata::OwnRecord`.
inline constexpr uint16_t heap_release_misc = 7;

struct HeapRelease {
  Timestamp time = 0;
  uint64_t address = 0;
  Pid pid = 0;
};

inline bool is_heap_release(RecordView record) {
  return record.type() == RecordType::finished_init && record.misc() == heap_release_misc;
}

void append_heap_release(const HeapRelease& release, ByteBuffer& out);
/// Nothing for another record, or one that is too short.
std::optional<HeapRelease> parse_heap_release(RecordView record);

/// "alloc", "heap-peak" or "heap-live", for a kind that `is_of_heap`.
std::string_view name_of_heap_event(EventKind kind);

}  // namespace scorch::records
