#pragma once

#include <optional>

#include "base/bytes.h"

namespace scorch::perfdata {

/// Two independent sums. The CRC can point to a single changed byte, and the other sum confirms what it found.
struct Checksum {
  uint32_t crc32 = 0;
  uint32_t adler32 = 1;

  bool operator==(const Checksum&) const = default;
};

/// `before` is that of the bytes which precede these.
Checksum checksum_of(Bytes bytes, Checksum before = {});
uint32_t crc32_of(Bytes bytes, uint32_t before);

struct Integrity {
  enum class State : uint8_t { intact, repaired, damaged };
  State state = State::intact;
  /// The byte that was put right. There is none if the damage was in the stored checksum.
  std::optional<size_t> repaired_at;
};

/// Compares `bytes` with the checksum that was stored for them. If just one of them has changed, it is put right.
Integrity verify_and_repair(std::span<uint8_t> bytes, Checksum stored);

}  // namespace scorch::perfdata
