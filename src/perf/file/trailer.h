// The container of scorch's additions to a file. See docs/internals/trailer.md.
#pragma once

#include <optional>

#include "perf/file/input_file.h"

namespace scorch::perfdata {

Result<ByteBuffer> encode_trailer(const Trailer& trailer);

/// Decodes the contents of the trailer's zstd frame, after decompression.
Result<Trailer> decode_trailer_sections(Bytes sections);

struct FoundTrailer {
  /// All that belongs to the trailer, usable or not.
  Section place;
  /// The error says why it cannot be used.
  Result<Trailer> contents;
};

/// Looks at the end of the file, and then at `expected_start`, where perf's part ends.
Result<std::optional<FoundTrailer>> find_trailer(const InputFile& file, uint64_t expected_start);

}  // namespace scorch::perfdata
