// The container of scorch's additions to a file. See docs/internals/trailer.md.
#pragma once

#include <optional>

#include "perf/file/input_file.h"

namespace scorch::perfdata {

Result<ByteBuffer> encode_trailer(const Trailer& trailer);

/// The contents of the trailer's zstd frame, without the compression.
ByteBuffer encode_trailer_sections(const Trailer& trailer);
Result<Trailer> decode_trailer_sections(Bytes sections);

/// The error says why it cannot be used.
Result<Trailer> read_trailer_at(const InputFile& file, uint64_t start);

struct FoundTrailer {
  /// All that belongs to the trailer, usable or not.
  Section place;
  /// The error says why it cannot be used.
  Result<Trailer> contents;
};

/// For format version 1. Looks at the end of the file, and then at `expected_start`, where perf's part ends.
Result<std::optional<FoundTrailer>> find_trailer(const InputFile& file, uint64_t expected_start);

}  // namespace scorch::perfdata
