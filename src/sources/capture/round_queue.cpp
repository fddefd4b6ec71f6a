#include "sources/capture/round_queue.h"

namespace scorch::capture {
namespace {

/// A buffer that grows by doubling touches twice the memory that a round needs. Reserved memory costs nothing until it
/// is used.
constexpr size_t reserved_buffer_bytes = 2 << 20;
constexpr size_t most_spare_bytes = 128 << 20;

}  // namespace

size_t Round::bytes() const {
  size_t sum = records.size();
  for (const ByteBuffer& buffer : sample_buffers) {
    sum += buffer.size();
  }
  return sum;
}

void RoundQueue::push(Round round, bool wake) {
  {
    const std::lock_guard lock(mutex_);
    queued_bytes_ += round.bytes();
    rounds_.push_back(std::move(round));
  }
  if (wake) changed_.notify_one();
}

void RoundQueue::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

std::optional<Round> RoundQueue::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !rounds_.empty(); });
  if (rounds_.empty()) return std::nullopt;
  Round round = std::move(rounds_.front());
  rounds_.pop_front();
  queued_bytes_ -= round.bytes();
  return round;
}

size_t RoundQueue::queued_bytes() const {
  const std::lock_guard lock(mutex_);
  return queued_bytes_;
}

ByteBuffer RoundQueue::take_buffer() {
  ByteBuffer buffer;
  if (const std::lock_guard lock(mutex_); !spare_buffers_.empty()) {
    buffer = std::move(spare_buffers_.back());
    spare_buffers_.pop_back();
    spare_bytes_ -= buffer.capacity();
  }
  buffer.reserve(reserved_buffer_bytes);
  return buffer;
}

void RoundQueue::give_back(std::vector<ByteBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  for (ByteBuffer& buffer : buffers) {
    if (buffer.capacity() < reserved_buffer_bytes || spare_bytes_ + buffer.capacity() > most_spare_bytes) continue;
    buffer.clear();
    spare_bytes_ += buffer.capacity();
    spare_buffers_.push_back(std::move(buffer));
  }
}

}  // namespace scorch::capture
