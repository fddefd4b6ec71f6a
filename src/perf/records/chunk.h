// The unit in which records travel from a file, a pipe or the live rings to whoever reads them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "perf/records/event.h"
#include "perf/records/record.h"

namespace scorch::records {

/// A run of whole records in this machine's byte order, of about 256 kB at most. It holds no compressed record and
/// no payload that lies outside a record. Immutable, and readable from any thread for as long as it lives.
struct Chunk {
  Bytes bytes;
  /// Keeps `bytes` alive. When the last copy goes, the memory or the mapped pages are given back.
  std::shared_ptr<const void> owner;
  /// The events known when the chunk was read. Later tables only add events or names.
  EventTable events;
  /// Where in `bytes` the records that are not samples start, round markers included.
  std::vector<uint32_t> other_records;
  uint32_t sample_count = 0;
  /// Of the first record: in the file, or for compressed records that of the record which held them.
  FileOffset file_offset{};
  bool was_compressed = false;
};

class ChunkSource {
 public:
  virtual ~ChunkSource() = default;
  /// Nothing at the end. Calls never overlap, but may come from different threads.
  virtual Result<std::optional<Chunk>> next_chunk() = 0;
};

}  // namespace scorch::records
