#include "perf/file/decompressor.h"

// For ZSTD_d_forceIgnoreChecksum. A library that lacks it refuses the setting, which costs only time.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <new>

#include "perf/file/layout.h"

namespace scorch::perfdata {
namespace {

bool starts_frame(Bytes payload) {
  constexpr std::array<uint8_t, 4> magic{0x28, 0xb5, 0x2f, 0xfd};
  return payload.size() >= magic.size() && std::equal(magic.begin(), magic.end(), payload.begin());
}

}  // namespace

void FreeDecoder::operator()(ZSTD_DCtx* decoder) const {
  ZSTD_freeDCtx(decoder);
}

Result<ByteBuffer> decompress_frame(Bytes frame, size_t plain_size) {
  ByteBuffer plain(plain_size);
  const size_t size = ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size());
  if (size == plain_size) return plain;
  return fail("cannot decompress records: {}", ZSTD_isError(size) ? ZSTD_getErrorName(size) : "some are missing");
}

Decompressor::Decompressor(bool is_verified) : BufferedSource(0), decoder_(ZSTD_createDCtx()) {
  if (!decoder_) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_windowLogMax, limits::window_log);
  if (is_verified) ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_forceIgnoreChecksum, ZSTD_d_ignoreChecksum);
}

bool Decompressor::feed(Bytes payload) {
  if (broken_) {
    if (!starts_frame(payload)) {
      lost_bytes_ += payload.size();
      return false;
    }
    ZSTD_DCtx_reset(decoder_.get(), ZSTD_reset_session_only);
    broken_ = false;
  }
  input_ = payload;
  bytes_fed_ += payload.size();
  return true;
}

void Decompressor::break_off(std::string cause) {
  if (fault_.empty()) fault_ = std::move(cause);
  lost_bytes_ += input_.size();
  input_ = {};
  holds_output_ = false;
  broken_ = true;
}

Result<size_t> Decompressor::produce(std::span<uint8_t> into) {
  if (produced_offset() > limits::expansion_allowance + bytes_fed_ * limits::expansion_ratio) {
    return fail("its compressed data expands more than {} times, which no real recording does",
                limits::expansion_ratio);
  }
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos == 0 && (!input_.empty() || holds_output_)) {
    // One block at a time: a call that fails does not tell how much it wrote before.
    ZSTD_inBuffer input{input_.data(), std::min(input_.size(), next_input_size_), 0};
    const size_t status = ZSTD_decompressStream(decoder_.get(), &output, &input);
    if (ZSTD_isError(status)) {
      break_off(ZSTD_getErrorName(status));
      return 0;
    }
    next_input_size_ = std::max<size_t>(status, 1);
    input_ = input_.subspan(input.pos);
    holds_output_ = output.pos == output.size;
  }
  return output.pos;
}

}  // namespace scorch::perfdata
