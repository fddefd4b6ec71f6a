#include "perf/file/checksum.h"

#include <libdeflate.h>

namespace scorch::perfdata {
namespace {

/// Undoes what one more byte of zeros does to the register of a CRC-32.
uint32_t rewind_one_byte(uint32_t crc) {
  constexpr uint32_t polynomial = 0xedb88320;
  for (int bit = 0; bit < 8; ++bit) {
    crc = (crc >> 31) != 0 ? ((crc ^ polynomial) << 1) | 1 : crc << 1;
  }
  return crc;
}

}  // namespace

// libdeflate takes a null pointer, which an empty span may have, as a request to start again.
uint32_t crc32_of(Bytes bytes, uint32_t before) {
  return bytes.empty() ? before : libdeflate_crc32(before, bytes.data(), bytes.size());
}

Checksum checksum_of(Bytes bytes, Checksum before) {
  if (bytes.empty()) return before;
  return {crc32_of(bytes, before.crc32), libdeflate_adler32(before.adler32, bytes.data(), bytes.size())};
}

Integrity verify_and_repair(std::span<uint8_t> bytes, Checksum stored) {
  const Checksum found = checksum_of(bytes);
  if (found == stored) return {};
  // One changed byte of data always changes both sums.
  if (found.crc32 == stored.crc32 || found.adler32 == stored.adler32) return {.state = Integrity::State::repaired};

  // A CRC is linear, so the difference of the two is the CRC of the changed bits alone. Rewound to the byte that
  // changed, it equals those bits.
  uint32_t difference = found.crc32 ^ stored.crc32;
  for (size_t at = bytes.size(); at-- > 0;) {
    difference = rewind_one_byte(difference);
    if (difference > UINT8_MAX) continue;
    bytes[at] ^= static_cast<uint8_t>(difference);
    if (checksum_of(bytes) == stored) return {.state = Integrity::State::repaired, .repaired_at = at};
    bytes[at] ^= static_cast<uint8_t>(difference);
  }
  return {.state = Integrity::State::damaged};
}

}  // namespace scorch::perfdata
