#pragma once

#include "base/hash_map.h"
#include "sources/capture/plan.h"
#include "sources/capture/sample_source.h"

namespace scorch::capture {

/// Reads rings that the BPF program writes to, and holds each piece of a stack back until its sample has come.
class PieceJoiner final : public SampleSource, private records::RecordSink {
 public:
  /// The CPU of each descriptor, by its id.
  struct Ids {
    /// Those that the program writes pieces to.
    HashMap<uint64_t, int> pieces;
    /// Those that run the program.
    HashMap<uint64_t, int> samples;
    /// The one of `samples` that is given the losses which the kernel reports among the pieces.
    uint64_t for_losses = 0;
  };

  /// `rings` must outlive this.
  PieceJoiner(SampleSource& rings, Ids ids) : rings_(rings), ids_(std::move(ids)) {}

  std::vector<int> descriptors() const override { return rings_.descriptors(); }
  /// Gives the pieces as in `stack_piece.h`.
  void drain(records::RecordSink& sink) override;

  /// Of the events that run the program.
  uint64_t samples_seen() const { return samples_seen_; }

 private:
  void add(records::RecordView record) override;
  void hold_piece(records::RecordView record, ByteBuffer& held) const;
  void pass_pieces_of(records::RecordView sample, ByteBuffer& held);

  SampleSource& rings_;
  Ids ids_;
  perf_event_attr layout_ = stack_piece_spec().attr;
  records::RecordSink* sink_ = nullptr;
  /// By CPU. A ring can be read between a stack's pieces.
  HashMap<int, ByteBuffer> held_;
  uint64_t samples_seen_ = 0;
};

}  // namespace scorch::capture
