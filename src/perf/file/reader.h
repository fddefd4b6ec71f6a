#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "perf/file/header.h"
#include "perf/file/input_path.h"  // IWYU pragma: export
#include "perf/records/chunk.h"

namespace scorch::perfdata {

class SampleScout;

struct SeenRecord {
  /// In this machine's byte order, and valid during the call only.
  records::RecordView record;
  /// In its file; for a compressed record, that of the record which held its end.
  FileOffset offset{};
  bool was_compressed = false;
  /// Bytes that follow the record outside its size: AUX data or tracepoint formats.
  uint64_t payload_size = 0;
};

/// Sees every record in the file's order, also those that no chunk holds because the reader uses them up: compressed
/// records, a pipe's header records, AUX data and unknown types. It is called from `open` and from `next_chunk`.
using RecordObserver = std::function<void(const SeenRecord&)>;

/// What the reader has passed over.
struct SkippedCounts {
  uint64_t unknown_records = 0;
  uint64_t unknown_features = 0;
  uint64_t aux_records = 0;
  uint64_t aux_bytes = 0;
  uint64_t damaged_places = 0;
  uint64_t damaged_bytes = 0;
};

/// Reads a recording in any of perf's layouts, once from front to back. Damage is passed over and described in
/// `warnings()`; an error means that nothing more can be used.
///
/// A directory's files come one after the other with no round markers, so nothing is known of their order in time.
class Reader final : public records::ChunkSource {
 public:
  /// "-" is standard input. A pipe that holds the file layout is first copied whole, and `on_copied` hears how many
  /// bytes have been.
  static Result<Reader> open(const std::string& path, RecordObserver observer = {},
                             std::function<void(uint64_t)> on_copied = {});
  /// The same for what `open_input(path)` has opened.
  static Result<Reader> adopt(FileDescriptor input, const std::string& path, RecordObserver observer = {},
                              std::function<void(uint64_t)> on_copied = {});
  /// `bytes` must outlive the reader and its chunks.
  static Result<Reader> from_bytes(Bytes bytes, RecordObserver observer = {});

  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader() override;

  /// `open` reads up to the first kernel record. `next_chunk` adds what arrives later, so no other thread may look
  /// while it runs.
  const Header& header() const;

  Result<std::optional<records::Chunk>> next_chunk() override;
  /// For a caller that has threads to spare, before it reads about `distance` bytes further: gives tasks that do most
  /// of the work of reading the same amount after those. They may run beside `next_chunk`, and must have ended by the
  /// next call. The chunks are the same without them. Null where there is nothing to share out, as in a pipe.
  std::shared_ptr<SampleScout> scout_ahead(size_t distance);

  /// Whether `reopen` works: it does for a file or a directory, and not for a pipe or standard input.
  bool can_reopen() const;
  /// A second reader, at the start of the files that this one has open, whatever has become of their paths. The two
  /// are independent of each other.
  Result<Reader> reopen() const;
  /// When the file had last been written to, in nanoseconds since 1970. Nothing unless `can_reopen`.
  std::optional<Nanoseconds> modified_at() const;
  /// Whether the header came as records, as in a pipe.
  bool has_pipe_layout() const;
  uint64_t bytes_read() const;
  /// 0 for a pipe.
  uint64_t total_bytes() const;

  /// A pipe tells this only at its end.
  EndCause end_cause() const;
  /// Whether the end of the run is missing, through a limit, a killed recorder or a file that was cut.
  bool was_stopped_early() const;
  /// An early end, the recorder's advice, and what was missing or skipped so far, each with its cause.
  std::vector<std::string> warnings() const;
  /// Those of `warnings` that tell of a damaged or unfinished file.
  std::vector<std::string> damage_warnings() const;
  SkippedCounts skipped() const;

 private:
  struct State;
  explicit Reader(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::perfdata
