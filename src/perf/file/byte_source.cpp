#include "perf/file/byte_source.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <vector>

#include "base/file.h"

namespace scorch::perfdata {
namespace {

constexpr size_t source_buffer_size = 1 << 20;

class StreamSource final : public BufferedSource {
 public:
  explicit StreamSource(int descriptor) : BufferedSource(0), descriptor_(descriptor) {
    // A larger pipe lets the writer run on while a batch is worked through. Failing to get one costs only speed.
    fcntl(descriptor, F_SETPIPE_SZ, int{source_buffer_size});
  }

  bool would_wait() const override {
    pollfd readable{.fd = descriptor_, .events = POLLIN};
    return poll(&readable, 1, 0) == 0;
  }

 private:
  Result<size_t> produce(std::span<uint8_t> into) override {
    while (!ended_) {
      Result<size_t> count = read_some(descriptor_, into);
      ended_ = count && *count == 0;
      if (count || count.error().system_code != EAGAIN) return count;
      pollfd readable{.fd = descriptor_, .events = POLLIN};
      poll(&readable, 1, -1);
    }
    return 0;
  }

  int descriptor_;
  bool ended_ = false;
};

}  // namespace

Result<uint64_t> ByteSource::skip(uint64_t count) {
  uint64_t skipped = 0;
  while (skipped < count) {
    SCORCH_TRY(fill(1));
    if (available_.empty()) break;
    const size_t step = std::min<uint64_t>(available_.size(), count - skipped);
    consume(step);
    skipped += step;
  }
  return skipped;
}

class BufferedSource::Pool : public std::enable_shared_from_this<Pool> {
 public:
  std::shared_ptr<uint8_t> take() {
    Buffer buffer = take_spare();
    if (!buffer) buffer = std::make_unique_for_overwrite<uint8_t[]>(source_buffer_size);
    return {buffer.release(), [pool = shared_from_this()](uint8_t* memory) { pool->give_back(Buffer(memory)); }};
  }

 private:
  using Buffer = std::unique_ptr<uint8_t[]>;
  static constexpr size_t max_spares = 32;

  Buffer take_spare() {
    const std::lock_guard lock(mutex_);
    if (spares_.empty()) return nullptr;
    Buffer buffer = std::move(spares_.back());
    spares_.pop_back();
    return buffer;
  }

  void give_back(Buffer buffer) {
    const std::lock_guard lock(mutex_);
    if (spares_.size() < max_spares) spares_.push_back(std::move(buffer));
  }

  std::mutex mutex_;
  std::vector<Buffer> spares_;
};

BufferedSource::BufferedSource(uint64_t offset) : ByteSource(offset), pool_(std::make_shared<Pool>()) {}

std::shared_ptr<const void> BufferedSource::keep(Bytes /*part*/) {
  return buffer_;
}

Result<> BufferedSource::read_more(size_t wanted) {
  if (!buffer_ || source_buffer_size - used_ < wanted - available_.size()) {
    std::shared_ptr<uint8_t> next = pool_->take();
    std::copy(available_.begin(), available_.end(), next.get());
    used_ = available_.size();
    available_ = {next.get(), used_};
    buffer_ = std::move(next);
  }
  while (available_.size() < wanted) {
    // In small steps, so that the bytes are still in the cache when they are split into records.
    const size_t room = std::min(source_buffer_size - used_, max_lookahead);
    SCORCH_ASSIGN(const size_t count, produce({buffer_.get() + used_, room}));
    if (count == 0) break;
    used_ += count;
    available_ = {available_.data(), available_.size() + count};
  }
  return {};
}

std::unique_ptr<ByteSource> stream_source(int descriptor) {
  return std::make_unique<StreamSource>(descriptor);
}

}  // namespace scorch::perfdata
