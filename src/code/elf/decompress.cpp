#include "code/elf/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <chrono>
#include <future>

#include "base/heap.h"
#include "base/parallel.h"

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

/// Page faults take a third of the time of inflating into fresh memory, and huge pages need few.
uint8_t* allocate_output(size_t size) {
  if (size < huge_page_size) return static_cast<uint8_t*>(std::malloc(std::max<size_t>(size, 1)));
  void* memory = nullptr;
  if (posix_memalign(&memory, huge_page_size, size) != 0) return nullptr;
  madvise(memory, size / huge_page_size * huge_page_size, MADV_HUGEPAGE);
  return static_cast<uint8_t*>(memory);
}

/// One stream cannot be inflated by two threads. But a second one can have the kernel clear the output's pages before
/// they are needed, and let go of the input's.
void assist_expansion(std::span<uint8_t> output, const std::function<void()>& release_input,
                      const std::future<void>& ended) {
  // MADV_POPULATE_WRITE, which older headers lack. Before Linux 5.14 it fails, and that costs only time.
  constexpr int populate_for_writing = 23;
  constexpr size_t step = 4 * huge_page_size;
  constexpr std::chrono::milliseconds pause{20};
  if (usable_cpu_count() == 1) output = {};
  while (ended.wait_for(output.size() < step ? pause : std::chrono::milliseconds(0)) == std::future_status::timeout) {
    if (output.size() >= step) {
      madvise(output.data(), step, populate_for_writing);
      output = output.subspan(step);
    }
    if (release_input) release_input();
  }
}

}  // namespace

Decompressed decompress_section(SectionCodec codec, Bytes input, uint64_t size,
                                const std::function<void()>& release_input) {
  constexpr uint64_t worth_a_thread = 64 << 20;
  if (size > largest_expansion(input)) return {};
  Decompressed output{.size = size};
  output.data.reset(allocate_output(size));
  if (!output.data) return {.lacked_memory = true};
  const std::span<uint8_t> bytes(output.data.get(), size);

  std::promise<void> end;
  const std::future<void> ended = end.get_future();
  std::future<void> assistant;
  if (size >= worth_a_thread) {
    assistant =
        std::async(std::launch::async | std::launch::deferred, [&] { assist_expansion(bytes, release_input, ended); });
  }
  const bool whole = codec == SectionCodec::zlib
                         ? inflate_exactly(input, bytes)
                         : ZSTD_decompress(bytes.data(), size, input.data(), input.size()) == size;
  end.set_value();
  if (assistant.valid()) assistant.wait();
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
