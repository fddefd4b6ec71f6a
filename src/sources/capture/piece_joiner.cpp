#include "sources/capture/piece_joiner.h"

#include <bit>

#include "perf/records/sideband.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/stack_piece.h"

namespace scorch::capture {

using records::RecordType;
using records::RecordView;

void PieceJoiner::drain(records::RecordSink& sink) {
  sink_ = &sink;
  rings_.drain(*this);
}

void PieceJoiner::add(RecordView record) {
  const uint64_t id = ring_record_id(record);
  if (const auto output = ids_.pieces.find(id); output != ids_.pieces.end()) {
    if (record.type() == RecordType::sample) return hold_piece(record, held_[output->second]);
    // The program drops a sample at the first piece that does not fit, so the kernel's count is one of samples.
    if (record.type() == RecordType::lost) sink_->add(RecordView(lost_record_with_id(record, ids_.for_losses).data()));
    return;
  }
  if (const auto event = ids_.samples.find(id); event != ids_.samples.end() && record.type() == RecordType::sample) {
    ++samples_seen_;
    pass_pieces_of(record, held_[event->second]);
  }
  sink_->add(record);
}

void PieceJoiner::hold_piece(RecordView record, ByteBuffer& held) const {
  // The layout is that of `stack_piece_spec`: a word for each of the ring's fields, and the raw data after its size.
  ByteCursor cursor(record.bytes());
  cursor.skip(RecordView::header_size + std::popcount(ring_fields) * sizeof(uint64_t) + sizeof(uint32_t));
  const Bytes header_bytes = cursor.bytes(sizeof(scorch_piece_header));
  if (!cursor.ok()) return;
  const auto header = load_unaligned<scorch_piece_header>(header_bytes.data());
  const Bytes bytes = cursor.bytes(header.size);
  if (!cursor.ok()) return;

  if (header.is_first != 0) held.clear();
  append_piece({header, bytes}, layout_, {.tid = ring_record_tid(record)}, held);
}

void PieceJoiner::pass_pieces_of(RecordView sample, ByteBuffer& held) {
  for (const RecordView piece : records::RecordRange(held)) {
    // Such pieces are left from a sample that found the ring full.
    if (ring_record_tid(piece) != ring_record_tid(sample)) break;
    const auto start = static_cast<size_t>(piece.bytes().data() - held.data());
    ByteWriter(held).patch(start + ring_time_offset(piece), ring_record_time(sample));
    ByteWriter(held).patch(start + piece.size() - sizeof(uint64_t), ring_record_id(sample));
    sink_->add(piece);
  }
  held.clear();
}

}  // namespace scorch::capture
