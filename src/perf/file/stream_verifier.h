#pragma once

#include "perf/file/own_records.h"

namespace scorch::perfdata {

/// Compares the records of one file or pipe with their checkpoints.
///
/// Compressed bytes are held back until their checkpoint has come, since zstd would turn one wrong byte into many wrong
/// samples. Plain records are used at once, and a mismatch only gives a warning.
class StreamVerifier {
 public:
  enum class Mode : uint8_t {
    off,
    on,
    /// A pipe has checkpoints if their first comes before its data.
    undecided,
  };

  explicit StreamVerifier(Mode mode) : mode_(mode) {}

  bool is_on() const { return mode_ == Mode::on; }
  /// A sample or a compressed record has come.
  void note_data();
  void add_plain(Bytes bytes);
  void hold(Bytes payload);
  bool is_holding() const { return !held_.empty(); }

  /// Whether what came since the last checkpoint is as it was written, or has been repaired.
  bool verify(OwnRecord kind, const Checkpoint& checkpoint);
  /// Gives the compressed bytes that were held back. They are valid until the next call.
  Bytes release();

  bool has_unchecked_data() const { return is_on() && has_unchecked_data_; }
  uint64_t samples_written() const { return samples_written_; }
  uint64_t repaired_bytes() const { return repaired_bytes_; }
  uint64_t changed_plain_batches() const { return changed_plain_batches_; }

 private:
  Mode mode_;
  bool has_unchecked_data_ = false;
  uint32_t plain_crc_ = 0;
  ByteBuffer held_;
  ByteBuffer released_;
  uint64_t samples_written_ = 0;
  uint64_t repaired_bytes_ = 0;
  uint64_t changed_plain_batches_ = 0;
};

}  // namespace scorch::perfdata
