#include "perf/file/stream_verifier.h"

#include <utility>

#include "perf/file/compressor.h"

namespace scorch::perfdata {

void StreamVerifier::note_data() {
  has_unchecked_data_ = true;
  if (mode_ == Mode::undecided) mode_ = Mode::off;
}

void StreamVerifier::add_plain(Bytes bytes) {
  if (mode_ != Mode::off) plain_crc_ = crc32_of(bytes, plain_crc_);
}

void StreamVerifier::hold(Bytes payload) {
  // No batch is this large, so its checkpoint will not match, and the rest need not be kept.
  if (held_.size() > size_t{2} * Compressor::max_input_size) return;
  held_.insert(held_.end(), payload.begin(), payload.end());
}

bool StreamVerifier::verify(OwnRecord kind, const Checkpoint& checkpoint) {
  if (mode_ == Mode::undecided && kind == OwnRecord::first_checkpoint) mode_ = Mode::on;
  if (!is_on()) return true;
  has_unchecked_data_ = false;
  samples_written_ = checkpoint.samples;
  const uint32_t plain_crc = std::exchange(plain_crc_, 0);
  if (held_.empty()) {
    if (plain_crc != checkpoint.checksum.crc32) ++changed_plain_batches_;
    return plain_crc == checkpoint.checksum.crc32;
  }
  const Integrity::State state = verify_and_repair(held_, checkpoint.checksum).state;
  if (state == Integrity::State::repaired) ++repaired_bytes_;
  return state != Integrity::State::damaged;
}

Bytes StreamVerifier::release() {
  released_.swap(held_);
  held_.clear();
  return released_;
}

}  // namespace scorch::perfdata
