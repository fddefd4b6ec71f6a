// A piece of a stack that BPF copied, as a record between the drain and the pipeline. A whole stack would not fit into
// one record. The pieces of a sample come right before it, and have its time, so sorting keeps them together.
#pragma once

#include <algorithm>
#include <vector>

#include "code/unwind/other_stacks.h"
#include "perf/records/sideband.h"
#include "sources/bpf/shared.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/wait_notice.h"
#include "sources/runtimes/runtime.h"

namespace scorch::capture {

/// Neither the kernel nor perf has such a type, and it reaches no file.
inline constexpr auto stack_piece_type = static_cast<records::RecordType>(1000);

/// The record is its header, this, and the trailer of the ring layout.
struct PieceView {
  scorch_piece_header header;
  Bytes bytes;

  static PieceView of(records::RecordView record) {
    const Bytes body = record.bytes().subspan(records::RecordView::header_size);
    const auto header = load_unaligned<scorch_piece_header>(body.data());
    return {header, body.subspan(sizeof header, header.size)};
  }
};

/// `layout` is any attribute with the ring layout.
inline void append_piece(const PieceView& piece, const perf_event_attr& layout, const records::SampleId& id,
                         ByteBuffer& out) {
  const size_t start = records::begin_record(stack_piece_type, 0, out);
  ByteWriter(out).write(piece.header);
  ByteWriter(out).bytes(piece.bytes);
  records::end_record(start, layout, id, out);
}

/// Appends a copy of the piece in `record` that has only its first `size` bytes.
inline void append_start_of_piece(records::RecordView record, size_t size, ByteBuffer& out) {
  PieceView piece = PieceView::of(record);
  piece.header.size = static_cast<uint32_t>(size);
  const size_t start = records::begin_record(stack_piece_type, 0, out);
  ByteWriter writer(out);
  writer.write(piece.header);
  writer.bytes(piece.bytes.first(size));
  writer.zeros(-size % sizeof(uint64_t));
  writer.bytes(record.bytes().last(ring_trailer_size));
  records::end_record(start, out);
}

/// Appends a whole stack, which starts at `address`, as pieces.
inline void append_stack_pieces(uint64_t address, Bytes stack, const perf_event_attr& layout,
                                const records::SampleId& id, ByteBuffer& out) {
  for (size_t offset = 0; offset < stack.size(); offset += SCORCH_PIECE_SIZE) {
    const Bytes bytes = stack.subspan(offset, std::min<size_t>(SCORCH_PIECE_SIZE, stack.size() - offset));
    const scorch_piece_header header{.address = address + offset,
                                     .size = static_cast<uint32_t>(bytes.size()),
                                     .periods = 1,
                                     .kind = SCORCH_PIECE_MEMORY,
                                     .is_first = offset == 0};
    append_piece({header, bytes}, layout, id, out);
  }
}

/// Whether the pieces that came before a record are its own.
inline bool uses_up_pieces(records::RecordView record) {
  return record.type() == records::RecordType::sample || record.type() == wait_notice_type;
}

/// The pieces of the sample that comes next. It points into their records.
class GatheredPieces {
 public:
  void add(records::RecordView record) {
    const PieceView piece = PieceView::of(record);
    if (piece.header.is_first != 0) clear();
    periods_ = piece.header.periods;
    if (piece.header.kind == SCORCH_PIECE_GOROUTINE) {
      goroutine_ = Words(piece.bytes);
    } else if (piece.header.kind == SCORCH_PIECE_RUNTIME_FRAMES) {
      runtime_.frames.push_back(piece.bytes);
    } else if (piece.header.kind == SCORCH_PIECE_RUNTIME_CODE) {
      runtime_.codes.push_back(piece.bytes);
    } else if (piece.header.kind == SCORCH_PIECE_RUNTIME_MEMORY) {
      runtime_.memory.push_back({piece.header.address, piece.bytes});
    } else if (!piece.bytes.empty()) {
      memory_.push_back({piece.header.address, piece.bytes});
    }
  }
  void clear() {
    memory_.clear();
    goroutine_ = {};
    runtime_.frames.clear();
    runtime_.codes.clear();
    runtime_.memory.clear();
    periods_ = 1;
  }

  unwind::OtherStacks stacks() const { return {.pieces = memory_, .goroutine = goroutine_}; }
  const runtimes::SampledFrames& runtime_frames() const { return runtime_; }
  /// How many periods the sample stands for.
  uint64_t periods() const { return periods_; }

 private:
  std::vector<unwind::StackPiece> memory_;
  Words goroutine_;
  runtimes::SampledFrames runtime_;
  uint64_t periods_ = 1;
};

}  // namespace scorch::capture
