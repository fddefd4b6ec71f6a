#pragma once

#include <memory>
#include <string>

#include "perf/file/byte_source.h"

struct ZSTD_DCtx_s;

namespace scorch::perfdata {

struct FreeDecoder {
  void operator()(ZSTD_DCtx_s* decoder) const;
};
using ZstdDecoder = std::unique_ptr<ZSTD_DCtx_s, FreeDecoder>;

/// For a whole frame from a `Compressor`, which was given `plain_size` bytes.
Result<ByteBuffer> decompress_frame(Bytes frame, size_t plain_size);

/// The zstd stream that the payloads of a file's compressed records form. Going past `limits` is an error;
/// damage is not, and ends the stream until a payload starts a new frame.
class Decompressor final : public BufferedSource {
 public:
  /// `is_verified` says that the payloads have passed a check, which saves computing zstd's own.
  explicit Decompressor(bool is_verified);

  /// `payload` must stay valid until `fill` falls short. False if it is of no use because the stream is broken.
  bool feed(Bytes payload);
  /// No payload follows.
  void close() { closed_ = true; }
  /// A payload is missing, so those after it cannot be trusted.
  void break_off(std::string cause);

  bool may_resume() const override { return !closed_ && !broken_; }

  /// Why the stream first broke; empty if it never did.
  const std::string& fault() const { return fault_; }
  /// Compressed bytes that could not be decoded.
  uint64_t lost_bytes() const { return lost_bytes_; }

 private:
  Result<size_t> produce(std::span<uint8_t> into) override;

  ZstdDecoder decoder_;
  Bytes input_;
  size_t next_input_size_ = 1;
  uint64_t bytes_fed_ = 0;
  uint64_t lost_bytes_ = 0;
  /// The last call filled its buffer, so the decoder may hold more.
  bool holds_output_ = false;
  bool closed_ = false;
  bool broken_ = false;
  std::string fault_;
};

}  // namespace scorch::perfdata
