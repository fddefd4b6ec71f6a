#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

namespace scorch {
namespace {

/// Several times as fast as zlib's default, for a slightly larger file.
constexpr int gzip_level = 3;
/// The 16 asks for gzip's header.
constexpr int gzip_window_bits = 16 + MAX_WBITS;

}  // namespace

GzipWriter::GzipWriter(Output& output)
    : output_(output),
      stream_(std::make_unique<z_stream>()),
      status_(
          deflateInit2(stream_.get(), gzip_level, Z_DEFLATED, gzip_window_bits, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY)) {}

GzipWriter::~GzipWriter() {
  deflateEnd(stream_.get());
}

void GzipWriter::write(std::string_view text) {
  while (!text.empty()) {
    const std::string_view part = text.substr(0, 1 << 30);
    stream_->next_in = reinterpret_cast<const Bytef*>(part.data());
    stream_->avail_in = static_cast<uInt>(part.size());
    compress(Z_NO_FLUSH);
    text.remove_prefix(part.size());
  }
}

Result<> GzipWriter::finish() {
  compress(Z_FINISH);
  if (status_ != Z_STREAM_END) return fail("cannot compress the output: {}", zError(status_));
  return {};
}

void GzipWriter::compress(int flush) {
  std::array<uint8_t, 16 << 10> block{};
  while (status_ == Z_OK && (stream_->avail_in > 0 || flush == Z_FINISH)) {
    stream_->next_out = block.data();
    stream_->avail_out = block.size();
    status_ = deflate(stream_.get(), flush);
    output_.write(Bytes(block.data(), block.size() - stream_->avail_out));
  }
}

}  // namespace scorch
