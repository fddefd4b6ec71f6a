#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/result.h"

struct ZSTD_CCtx_s;

namespace scorch::perfdata {

/// Turns records into COMPRESSED records, whose payloads form one zstd stream that is flushed but never ended.
class Compressor {
 public:
  /// The most that one call may be given. perf sizes its buffers by this.
  static constexpr uint32_t max_input_size = 512 << 10;

  explicit Compressor(int level);

  /// What is appended to `out` decodes to all that was given so far.
  Result<> compress(Bytes records, ByteBuffer& out);
  /// The COMPRESSED feature section, for the stream so far.
  ByteBuffer feature_section() const;

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> encoder_;
  std::unique_ptr<uint8_t[]> payload_;
  int level_;
  uint64_t bytes_in_ = 0;
  uint64_t bytes_out_ = 0;
};

}  // namespace scorch::perfdata
