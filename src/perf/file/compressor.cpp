#include "perf/file/compressor.h"

#include <zstd.h>

#include <new>

#include "perf/file/writer.h"

namespace scorch::perfdata {

Compressor::Compressor(int level) : encoder_(ZSTD_createCCtx(), ZSTD_freeCCtx), level_(level) {
  if (!encoder_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_checksumFlag, 1);
  if (level != default_compression_level) return;
  // While recording, every batch finds the tables out of the caches. With an eighth of their usual size, compressing
  // takes 30% less time and gives 2% more bytes.
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_hashLog, 14);
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_chainLog, 13);
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_minMatch, 6);
}

Result<Bytes> Compressor::compress(Bytes records, bool ends_frame) {
  constexpr size_t growth = 64 << 10;
  ZSTD_inBuffer input{records.data(), records.size(), 0};
  size_t size = 0;
  for (bool flushed = false; !flushed;) {
    if (size == payload_.size()) payload_.resize(size + growth);
    ZSTD_outBuffer output{payload_.data(), payload_.size(), size};
    const size_t left = ZSTD_compressStream2(encoder_.get(), &output, &input, ends_frame ? ZSTD_e_end : ZSTD_e_flush);
    if (ZSTD_isError(left)) return fail("cannot compress the recording: {}", ZSTD_getErrorName(left));
    flushed = left == 0 && input.pos == input.size;
    size = output.pos;
  }
  bytes_in_ += records.size();
  bytes_out_ += size;
  return Bytes(payload_).first(size);
}

ByteBuffer Compressor::feature_section() const {
  constexpr uint32_t version = 0;
  constexpr uint32_t zstd = 1;
  ByteBuffer section;
  ByteWriter writer(section);
  writer.u32(version);
  writer.u32(zstd);
  writer.i32(level_);
  writer.u32(static_cast<uint32_t>(bytes_out_ == 0 ? 0 : bytes_in_ / bytes_out_));
  // With room to spare: perf leaves output in its decoder when the buffer is exactly full.
  writer.u32(max_input_size + 4096);
  return section;
}

}  // namespace scorch::perfdata
