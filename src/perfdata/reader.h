#pragma once

#include <memory>
#include <string>
#include <vector>

#include "perfdata/header.h"
#include "records/chunk.h"

namespace scorch::perfdata {

/// Reads a recording in any of perf's layouts, once from front to back. Damage is passed over and described in
/// `warnings()`; an error means that nothing more can be used.
///
/// A directory's files come one after the other with no round markers, so nothing is known of their order in time.
class Reader final : public records::ChunkSource {
 public:
  /// "-" is standard input.
  static Result<Reader> open(const std::string& path);
  /// `bytes` must outlive the reader and its chunks.
  static Result<Reader> from_bytes(Bytes bytes);

  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader() override;

  /// `open` reads a pipe up to its first kernel record, and `next_chunk` adds what arrives later.
  const Header& header() const;

  Result<std::optional<records::Chunk>> next_chunk() override;

  /// Whether opening the same path again gives the same records: not so for a pipe.
  bool can_reopen() const;
  /// Whether round markers bound how far out of order records are, as far as the layout tells.
  bool may_have_rounds() const;
  uint64_t bytes_read() const;
  /// 0 for a pipe.
  uint64_t total_bytes() const;

  /// What was missing or skipped so far, each with its cause.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  explicit Reader(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::perfdata
