#pragma once

#include <memory>
#include <optional>

#include "perf/file/decompressor.h"
#include "perf/file/header_reader.h"
#include "perf/file/reader.h"
#include "perf/file/splitter.h"
#include "perf/file/stream_verifier.h"

namespace scorch::perfdata {

/// The records of one file or pipe, with the compressed ones unpacked in their place. Header records go to `header`.
class RecordStream {
 public:
  /// `header` and `observer` must outlive the stream.
  RecordStream(std::unique_ptr<ByteSource> source, HeaderReader& header, const RecordObserver& observer,
               Splitter::Options options, StreamVerifier::Mode verification);

  Result<std::optional<records::Chunk>> next_chunk();
  /// See `Reader::scout_ahead`.
  std::shared_ptr<SampleScout> scout_ahead(size_t distance);

  uint64_t offset() const { return source_->offset(); }
  /// Adds this stream's counts.
  void count_skipped(SkippedCounts& counts) const;
  std::vector<std::string> damage_warnings() const;

 private:
  struct Unpacked {
    Unpacked(EventCatalog& events, Splitter::Options options, bool is_verified)
        : source(is_verified), splitter(source, events, options) {}
    Decompressor source;
    Splitter splitter;
  };

  Result<Splitter::Piece> next_piece();
  void complete(records::Chunk& chunk);
  Result<> use_up(const LoneRecord& lone);
  /// False if the record is damaged.
  Result<bool> interpret(const LoneRecord& lone);
  bool unpack(const LoneRecord& lone);
  bool take_own_record(records::RecordView record);
  void add_verifier_warnings(std::vector<std::string>& warnings) const;
  Splitter& current_splitter() { return is_unpacking_ ? unpacked_->splitter : outer_; }

  std::unique_ptr<ByteSource> source_;
  HeaderReader& header_;
  const RecordObserver& observer_;
  Splitter::Options options_;
  Splitter outer_;
  SkippedCounts skipped_;
  StreamVerifier verifier_;
  uint64_t samples_read_ = 0;
  bool has_last_checkpoint_ = false;
  bool has_ended_ = false;

  std::unique_ptr<Unpacked> unpacked_;
  /// Pieces come from `unpacked_` until it runs dry.
  bool is_unpacking_ = false;
  uint64_t compressed_record_offset_ = 0;
  /// A piece that waits while what precedes a gap in the compressed stream is handed out.
  std::optional<Splitter::Piece> postponed_;
};

}  // namespace scorch::perfdata
