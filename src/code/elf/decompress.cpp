#include "code/elf/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <new>

namespace scorch::elf {
namespace {

/// Keeps a damaged size field from claiming memory out of proportion. Deflate cannot go beyond 1032 to 1.
uint64_t largest_expansion(Bytes input) {
  return input.size() * 2048 + (uint64_t{1} << 20);
}

bool inflate_exactly(Bytes input, std::span<uint8_t> output) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater && libdeflate_zlib_decompress(inflater.get(), input.data(), input.size(), output.data(),
                                                output.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

Decompressed decompress_section(SectionCodec codec, Bytes input, uint64_t size) {
  if (size > largest_expansion(input)) return {};
  Decompressed output{.data = std::unique_ptr<uint8_t[]>(new (std::nothrow) uint8_t[size]), .size = size};
  if (!output.data) return {.lacked_memory = true};
  const bool whole = codec == SectionCodec::zlib
                         ? inflate_exactly(input, {output.data.get(), size})
                         : ZSTD_decompress(output.data.get(), size, input.data(), input.size()) == size;
  if (!whole) return {};
  return output;
}

std::optional<ByteBuffer> decompress_xz(Bytes input) {
  constexpr uint64_t decoder_memory_limit = uint64_t{256} << 20;
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> cleanup(&stream, lzma_end);
  lzma_ret status = lzma_stream_decoder(&stream, decoder_memory_limit, 0);
  stream.next_in = input.data();
  stream.avail_in = input.size();

  ByteBuffer output;
  while (status == LZMA_OK && stream.total_out < largest_expansion(input)) {
    output.resize(std::max(output.size() * 2, input.size() * 4 + 4096));
    stream.next_out = output.data() + stream.total_out;
    stream.avail_out = output.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
    if (status == LZMA_OK && stream.avail_out != 0) return std::nullopt;
  }
  if (status != LZMA_STREAM_END) return std::nullopt;
  output.resize(stream.total_out);
  return output;
}

uint32_t debug_link_checksum(Bytes file) {
  return libdeflate_crc32(0, file.data(), file.size());
}

}  // namespace scorch::elf
