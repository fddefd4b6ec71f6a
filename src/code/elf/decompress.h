// The codecs of ELF sections, and the checksum of a debug link.
#pragma once

#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>

#include "base/bytes.h"

namespace scorch::elf {

enum class SectionCodec : uint8_t { zlib, zstd };

/// Memory that is not cleared before use.
struct Decompressed {
  struct Free {
    void operator()(uint8_t* memory) const { std::free(memory); }
  };

  std::unique_ptr<uint8_t, Free> data;
  size_t size = 0;
  bool lacked_memory = false;

  Bytes bytes() const { return {data.get(), size}; }
};

/// Empty unless `input` expands to exactly `size` bytes. A `size` that is implausibly large for the input is refused.
/// While a huge section is expanded, another thread calls `release_input` now and then. That should take the pages of
/// `input` out of memory, in a way that lets them come back.
Decompressed decompress_section(SectionCodec codec, Bytes input, uint64_t size,
                                const std::function<void()>& release_input = {});
std::optional<ByteBuffer> decompress_xz(Bytes input);

uint32_t debug_link_checksum(Bytes file);

}  // namespace scorch::elf
