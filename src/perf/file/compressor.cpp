#include "perf/file/compressor.h"

#include <linux/perf_event.h>
#include <zstd.h>

#include <new>

#include "perf/records/record.h"

namespace scorch::perfdata {
namespace {

constexpr size_t max_payload_size = records::RecordView::max_size - records::RecordView::header_size;

}  // namespace

Compressor::Compressor(int level)
    : encoder_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      payload_(std::make_unique_for_overwrite<uint8_t[]>(max_payload_size)),
      level_(level) {
  if (!encoder_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_compressionLevel, level);
}

Result<> Compressor::compress(Bytes records, ByteBuffer& out) {
  ZSTD_inBuffer input{records.data(), records.size(), 0};
  for (bool flushed = records.empty(); !flushed;) {
    ZSTD_outBuffer output{payload_.get(), max_payload_size, 0};
    const size_t left = ZSTD_compressStream2(encoder_.get(), &output, &input, ZSTD_e_flush);
    if (ZSTD_isError(left)) return fail("cannot compress the recording: {}", ZSTD_getErrorName(left));
    flushed = left == 0 && input.pos == input.size;
    if (output.pos == 0) continue;

    // Unpadded, since perf would take padding for more of the stream.
    ByteWriter writer(out);
    writer.write(perf_event_header{.type = raw(records::RecordType::compressed),
                                   .size = static_cast<uint16_t>(records::RecordView::header_size + output.pos)});
    writer.bytes({payload_.get(), output.pos});
    bytes_out_ += output.pos;
  }
  bytes_in_ += records.size();
  return {};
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
