// scorch's own records. perf refuses a type that it does not know, so they are FINISHED_INIT records, whose `misc` and
// body it ignores. See docs/internals/perf-file.md.
#pragma once

#include "perf/file/checksum.h"
#include "perf/records/command_line.h"
#include "perf/records/heap.h"
#include "perf/records/record.h"
#include "perf/records/runtime_code.h"

namespace scorch::perfdata {

/// The record's `misc`. These numbers are stored in recordings. Never change or reuse one.
enum class OwnRecord : uint16_t {
  /// As perf writes it, with no body.
  empty = 0,
  checkpoint = 1,
  /// In a pipe, the checkpoint with which the writer finished.
  last_checkpoint = 2,
  /// In a pipe, a u64 size and the sections of a trailer that has no names.
  notes = 3,
  /// In a pipe, the checkpoint after the description of the events. A pipe without it is not checked.
  first_checkpoint = 4,
  /// A process's arguments. This and those below are passed on to whoever reads the records.
  command_line = records::command_line_misc,
  /// What a frame of a runtime stands for.
  runtime_code = records::runtime_code_misc,
  /// A sampled block of the heap was freed.
  heap_release = records::heap_release_misc,
};

/// Follows each batch of records.
struct Checkpoint {
  /// Of the payloads of the compressed records since the last checkpoint. If there are none, of all bytes since then.
  Checksum checksum;
  /// From the start of the recording.
  uint64_t samples = 0;
};
inline constexpr size_t checkpoint_record_size = records::RecordView::header_size + sizeof(Checkpoint);

inline bool is_checkpoint(OwnRecord kind) {
  return kind == OwnRecord::first_checkpoint || kind == OwnRecord::checkpoint || kind == OwnRecord::last_checkpoint;
}

}  // namespace scorch::perfdata
