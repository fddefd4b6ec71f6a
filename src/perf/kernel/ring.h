#pragma once

#include <utility>

#include "base/result.h"
#include "perf/records/record.h"

namespace scorch::kernel {

size_t page_size();

/// The buffer that the kernel writes an event's records to. Read by one thread.
class Ring {
 public:
  /// `data_bytes` is a power of two, and at least a page. The descriptor stays the caller's. EPERM and ENOMEM mean
  /// that a smaller ring may do.
  static Result<Ring> map(int descriptor, size_t data_bytes);

  Ring(Ring&& other) noexcept
      : mapping_(std::exchange(other.mapping_, {})),
        descriptor_(other.descriptor_),
        position_(other.position_),
        damaged_records_(other.damaged_records_) {}
  Ring& operator=(Ring&&) = delete;
  ~Ring();

  /// Sends the records of another event on the same CPU here.
  Result<> receive_from(int descriptor) const;

  size_t capacity() const { return mapping_.size() - page_size(); }

  /// Unread records are at positions [position(), head()). Positions only grow.
  uint64_t position() const { return position_; }
  uint64_t head() const;
  /// The record at `position`, in place or, if it wraps around, in `scratch`. Valid until it is consumed.
  records::RecordView record_at(uint64_t position, ByteBuffer& scratch) const;
  /// Gives the space before `position` back to the kernel.
  void consume_until(uint64_t position);

  /// The plain way to read: shows and consumes every unread record.
  void drain(records::RecordSink& sink);
  /// How often `drain` met a record of an impossible size. Nothing tells where the next one starts, so it then skipped
  /// all that was unread.
  uint64_t damaged_records() const { return damaged_records_; }

 private:
  Ring(std::span<uint8_t> mapping, int descriptor) : mapping_(mapping), descriptor_(descriptor) {}
  void prefetch_like(records::RecordView record, uint64_t next) const;

  std::span<uint8_t> mapping_;
  int descriptor_;
  uint64_t position_ = 0;
  uint64_t damaged_records_ = 0;
  ByteBuffer wrapped_;
};

}  // namespace scorch::kernel
