// Bytes that are read once from front to back, in memory that can outlive the reading.
#pragma once

#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/result.h"

namespace scorch::perfdata {

/// The bytes of a source from offset 0 to its end, which any thread may read while `owner` lives.
struct WholeSource {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

/// Used by one thread at a time. What `keep` returns may be dropped on any.
class ByteSource {
 public:
  /// The most that `fill` can be asked for: a few records of the largest size.
  static constexpr size_t max_lookahead = 256 << 10;

  virtual ~ByteSource() = default;

  /// Valid until the next `fill` or `skip`, also after it is consumed.
  Bytes available() const { return available_; }
  /// Of the first available byte.
  uint64_t offset() const { return offset_; }
  void consume(size_t count) {
    available_ = available_.subspan(count);
    offset_ += count;
  }

  /// Makes at least `wanted` bytes available, or all that there are.
  Result<> fill(size_t wanted) {
    if (available_.size() >= wanted) return {};
    return read_more(wanted);
  }
  /// Gives the number of bytes passed over, which is less than `count` at the end.
  virtual Result<uint64_t> skip(uint64_t count);
  /// Keeps a part of the available bytes valid.
  virtual std::shared_ptr<const void> keep(Bytes part) = 0;

  /// Whether more can come after `fill` fell short.
  virtual bool may_resume() const { return false; }
  /// Whether asking for more would wait for a writer.
  virtual bool would_wait() const { return false; }
  /// The offset of the end, where it is known beforehand.
  virtual std::optional<uint64_t> end_offset() const { return std::nullopt; }
  /// Empty unless the source is in memory or mapped.
  virtual WholeSource whole() const { return {}; }

 protected:
  explicit ByteSource(uint64_t offset) : offset_(offset) {}
  virtual Result<> read_more(size_t wanted) = 0;

  Bytes available_;
  uint64_t offset_;
};

/// Produces its bytes straight into buffers, which are used again once nobody keeps them.
class BufferedSource : public ByteSource {
 public:
  std::shared_ptr<const void> keep(Bytes part) final;

 protected:
  explicit BufferedSource(uint64_t offset);
  /// Writes some bytes and gives their number; 0 when there are none.
  virtual Result<size_t> produce(std::span<uint8_t> into) = 0;
  /// The offset of the next byte to produce.
  uint64_t produced_offset() const { return offset_ + available_.size(); }

 private:
  class Pool;
  Result<> read_more(size_t wanted) final;

  std::shared_ptr<Pool> pool_;
  std::shared_ptr<uint8_t> buffer_;
  size_t used_ = 0;
};

/// Reads a descriptor that need not seek, and hands on bytes as soon as they arrive. It does not own the descriptor.
std::unique_ptr<ByteSource> stream_source(int descriptor);

}  // namespace scorch::perfdata
