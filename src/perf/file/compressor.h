#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/result.h"

struct ZSTD_CCtx_s;

namespace scorch::perfdata {

/// Turns records into zstd frames, each of which decodes by itself and ends with a checksum.
class Compressor {
 public:
  /// The most that one call may be given. perf sizes its buffers by this.
  static constexpr uint32_t max_input_size = 512 << 10;

  explicit Compressor(int level);

  /// With the earlier results, this one decodes to all that was given so far. It is valid until the next call.
  Result<Bytes> compress(Bytes records, bool ends_frame);
  /// The COMPRESSED feature section, for the stream so far.
  ByteBuffer feature_section() const;

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> encoder_;
  ByteBuffer payload_;
  int level_;
  uint64_t bytes_in_ = 0;
  uint64_t bytes_out_ = 0;
};

}  // namespace scorch::perfdata
