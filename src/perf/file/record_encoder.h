#pragma once

#include <optional>

#include "perf/file/compressor.h"
#include "perf/file/own_records.h"
#include "perf/records/event.h"

namespace scorch::perfdata {

/// Gathers records into batches, and turns each into the bytes of a file: compressed or plain, then a checkpoint.
class RecordEncoder {
 public:
  /// Damage costs at most the rest of one zstd frame, which these bound.
  static constexpr uint64_t samples_per_frame = 8192;
  static constexpr Nanoseconds time_per_frame = 10'000'000'000;

  /// Level 0 leaves the records plain.
  RecordEncoder(records::EventTable events, int compression_level);

  /// Whether `take_batch` must be called before this record is added.
  bool needs_new_batch(records::RecordView record);
  void add(records::RecordView record);
  /// Makes the next batch the last of its frame. False if no frame is open.
  bool end_frame();
  /// Valid until the next call.
  Result<Bytes> take_batch();

  /// Appends the checkpoint for `records`, which are written as they are.
  void append_checkpoint(ByteBuffer& records, OwnRecord kind = OwnRecord::checkpoint);
  /// For bytes that are written between batches.
  void note_written(Bytes bytes) { unchecked_ = checksum_of(bytes, unchecked_); }

  /// The COMPRESSED feature section, if there is compression.
  std::optional<ByteBuffer> compression_section() const;

 private:
  records::EventTable events_;
  std::optional<Compressor> compressor_;
  ByteBuffer pending_;
  ByteBuffer batch_;
  /// Of what was written since the last checkpoint.
  Checksum unchecked_;
  uint64_t samples_ = 0;

  uint64_t frame_samples_ = 0;
  Timestamp frame_start_ = 0;
  bool frame_is_open_ = false;
  bool frame_is_ending_ = false;
};

/// `body` must fit a record.
void append_own_record(OwnRecord kind, Bytes body, ByteBuffer& out);

}  // namespace scorch::perfdata
