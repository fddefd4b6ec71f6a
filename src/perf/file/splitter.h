#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "perf/file/byte_source.h"
#include "perf/file/record_check.h"
#include "perf/file/sample_scout.h"
#include "perf/records/chunk.h"

namespace scorch::perfdata {

/// Bytes that were no sound records.
struct Damage {
  uint64_t places = 0;
  uint64_t bytes = 0;
  uint64_t first_offset = 0;
  /// Of `bytes`, those after the last sound record.
  uint64_t bytes_at_end = 0;
};

/// A record that no chunk holds, for the reader itself. Valid until the splitter is next called.
struct LoneRecord {
  records::RecordView record;
  uint64_t offset = 0;
};

/// Cuts a source into chunks of sound records, and passes over the damage between them.
class Splitter {
 public:
  /// Nothing means that the source has run dry. A chunk's offset is that in the source, and it has no events yet.
  using Piece = std::variant<std::monostate, records::Chunk, LoneRecord>;

  struct Options {
    bool swapped = false;
    /// Whether round markers belong in chunks.
    bool keeps_rounds = true;
  };

  /// Both must outlive the splitter.
  Splitter(ByteSource& source, EventCatalog& events, Options options)
      : source_(source), check_(events, options.swapped), options_(options) {}

  Result<Piece> next();
  /// See `Reader::scout_ahead`.
  std::shared_ptr<SampleScout> scout_ahead(size_t distance);

  /// For the bytes that follow a lone record outside its size. If they are not all there, the result is short.
  Result<ByteBuffer> read_payload(uint64_t size);
  Result<uint64_t> skip_payload(uint64_t size);

  /// Counts bytes that were consumed as damaged.
  void note_damage(uint64_t offset, uint64_t size);
  const Damage& damage() const { return damage_; }

 private:
  /// Consumes up to the next sound record, and gives that.
  Result<std::optional<records::RecordView>> seek_sound_record();
  Result<> search();
  void discard(size_t size);
  bool belongs_in_chunk(records::RecordView record);
  std::optional<records::RecordView> sound_record_at(Bytes ahead);
  /// `position` is within the available bytes, and so are the samples.
  const ExactSamples* scouted_samples_at(size_t position);
  records::Chunk take_chunk(std::optional<records::RecordView> first);

  ByteSource& source_;
  RecordCheck check_;
  Options options_;
  Damage damage_;
  /// Where the last damage ended, to tell whether more of it is a new place.
  std::optional<uint64_t> damage_end_;
  uint64_t place_size_ = 0;
  /// No record is known to start at the next byte.
  bool lost_ = false;
  /// Those that have finished, in the order of their parts, and the one whose tasks may still be running.
  std::vector<std::shared_ptr<const SampleScout>> scouts_;
  std::shared_ptr<SampleScout> busy_scout_;
};

}  // namespace scorch::perfdata
