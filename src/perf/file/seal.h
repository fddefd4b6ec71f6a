// What format version 2 adds to perf's file header. See docs/internals/perf-file.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/file/checksum.h"
#include "perf/file/input_file.h"

namespace scorch::perfdata {

/// Follows perf's header and is rewritten along with it. It takes no new space, so it can tell of a full disk.
struct Seal {
  /// "SCORCHSL" on a little-endian machine.
  static constexpr uint64_t own_magic = 0x4c53'4843'524f'4353;
  static constexpr uint32_t own_version = 2;

  uint64_t magic = own_magic;
  uint32_t version = own_version;
  EndCause end_cause = EndCause::unknown;
  std::array<uint8_t, 3> reserved{};
  /// Empty if there is none.
  Section trailer;
  /// The bytes after the records: the feature sections with their table, and the trailer.
  uint64_t tail_size = 0;
  Checksum tail;
  /// Of the bytes between the seal and the records: attributes, ids and tracepoint formats.
  Checksum events;
};

/// The first bytes of a file.
struct SealedHeader {
  FileHeader header;
  Seal seal;
  /// Of the two above.
  Checksum checksum;

  /// Brings `checksum` up to date.
  Bytes encode();
};
static_assert(sizeof(SealedHeader) == 168);

struct SealCheck {
  /// Nothing in a file of perf's or of version 1.
  std::optional<Seal> seal;
  std::vector<std::string> warnings;
};

/// Verifies all of a file but its records. Later reads of `file` give the bytes that could be repaired.
Result<SealCheck> check_seal(InputFile& file);

}  // namespace scorch::perfdata
