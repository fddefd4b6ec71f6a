#include "perf/file/record_encoder.h"

#include <utility>

#include "perf/records/sideband.h"

namespace scorch::perfdata {
namespace {

using records::RecordType;
using records::RecordView;

void put_checkpoint(OwnRecord kind, const Checkpoint& checkpoint, ByteBuffer& out) {
  append_own_record(kind, {reinterpret_cast<const uint8_t*>(&checkpoint), sizeof checkpoint}, out);
}

/// zstd's output does not decode in pieces smaller than a block, and perf fails on a record that decodes to nothing.
/// The last record therefore gets more than the few bytes that end a frame.
void put_compressed_records(Bytes payload, ByteBuffer& out) {
  constexpr size_t max_payload_size = RecordView::max_size - RecordView::header_size;
  constexpr size_t min_last_size = 16;
  while (!payload.empty()) {
    const size_t size = payload.size() <= max_payload_size ? payload.size()
                                                           : std::min(max_payload_size, payload.size() - min_last_size);
    // Unpadded, since perf would take padding for more of the stream.
    ByteWriter writer(out);
    writer.write(perf_event_header{.type = raw(RecordType::compressed),
                                   .size = static_cast<uint16_t>(RecordView::header_size + size)});
    writer.bytes(payload.first(size));
    payload = payload.subspan(size);
  }
}

}  // namespace

void append_own_record(OwnRecord kind, Bytes body, ByteBuffer& out) {
  const size_t start = records::begin_record(RecordType::finished_init, raw(kind), out);
  ByteWriter(out).bytes(body);
  records::end_record(start, out);
}

RecordEncoder::RecordEncoder(records::EventTable events, int compression_level) : events_(std::move(events)) {
  if (compression_level != 0) compressor_.emplace(compression_level);
}

bool RecordEncoder::needs_new_batch(RecordView record) {
  if (compressor_ && record.type() == RecordType::sample && frame_samples_ > 0) {
    const bool is_late = events_.time_of(record).value_or(0) > frame_start_ + time_per_frame;
    if (is_late || frame_samples_ == samples_per_frame) return end_frame();
  }
  // Leaves room for this record and a round marker.
  return pending_.size() >= Compressor::max_input_size - 2 * RecordView::max_size;
}

void RecordEncoder::add(RecordView record) {
  const Bytes bytes = record.bytes();
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  frame_is_open_ = compressor_.has_value();
  if (record.type() != RecordType::sample) return;
  ++samples_;
  if (frame_samples_++ == 0) frame_start_ = events_.time_of(record).value_or(0);
}

bool RecordEncoder::end_frame() {
  if (!frame_is_open_) return false;
  // perf fails on a compressed record that decodes to nothing, as the end of a frame alone would.
  if (pending_.empty()) append_own_record(OwnRecord::empty, {}, pending_);
  frame_is_ending_ = true;
  return true;
}

Result<Bytes> RecordEncoder::take_batch() {
  batch_.clear();
  if (pending_.empty()) return Bytes();
  if (!compressor_) {
    batch_.swap(pending_);
    append_checkpoint(batch_);
    return Bytes(batch_);
  }
  SCORCH_ASSIGN(const Bytes payload, compressor_->compress(pending_, frame_is_ending_));
  pending_.clear();
  put_compressed_records(payload, batch_);
  put_checkpoint(OwnRecord::checkpoint, {checksum_of(payload), samples_}, batch_);
  unchecked_ = {};
  if (std::exchange(frame_is_ending_, false)) {
    frame_is_open_ = false;
    frame_samples_ = 0;
  }
  return Bytes(batch_);
}

void RecordEncoder::append_checkpoint(ByteBuffer& records, OwnRecord kind) {
  put_checkpoint(kind, {checksum_of(records, std::exchange(unchecked_, {})), samples_}, records);
}

std::optional<ByteBuffer> RecordEncoder::compression_section() const {
  if (!compressor_) return std::nullopt;
  return compressor_->feature_section();
}

}  // namespace scorch::perfdata
