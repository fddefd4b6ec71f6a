// HotSpot's encoding of integers in its tables of lines and of inlined calls.
#pragma once

#include "base/bytes.h"

namespace scorch::runtimes::hotspot {

/// Up to five bytes, each worth 64 times the one before, of which all but the last are 192 or more. From release 20 on
/// each byte is stored plus one, so that no number has a zero byte.
inline uint32_t read_compressed(ByteCursor& cursor, int release) {
  const uint32_t excess = release >= 20 ? 1 : 0;
  uint32_t sum = 0;
  for (unsigned index = 0; index < 5; ++index) {
    const uint32_t byte = cursor.u8();
    if (byte < excess) cursor.fail();
    sum += (byte - excess) << (6 * index);
    if (byte < 192) break;
  }
  return sum;
}

/// The lowest bit is the sign. The result is in two's complement, so that sums of untrusted numbers may wrap.
inline uint32_t read_compressed_signed(ByteCursor& cursor, int release) {
  const uint32_t value = read_compressed(cursor, release);
  return (value >> 1) ^ (0 - (value & 1));
}

}  // namespace scorch::runtimes::hotspot
