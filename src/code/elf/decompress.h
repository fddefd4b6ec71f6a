// The codecs of ELF sections, and the checksum of a debug link.
#pragma once

#include <memory>
#include <optional>

#include "base/bytes.h"

namespace scorch::elf {

enum class SectionCodec : uint8_t { zlib, zstd };

/// Memory that is not cleared before use.
struct Decompressed {
  std::unique_ptr<uint8_t[]> data;
  size_t size = 0;
  bool lacked_memory = false;

  Bytes bytes() const { return {data.get(), size}; }
};

/// Empty unless `input` expands to exactly `size` bytes. A `size` that is implausibly large for the input is refused.
Decompressed decompress_section(SectionCodec codec, Bytes input, uint64_t size);
std::optional<ByteBuffer> decompress_xz(Bytes input);

uint32_t debug_link_checksum(Bytes file);

}  // namespace scorch::elf
