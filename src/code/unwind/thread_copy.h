// What a sample holds of a thread: its registers and the top of its stack.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tl/expected.hpp>

#include "base/bytes.h"
#include "code/cfi/frame_rules.h"
#include "perf/records/stack_end.h"

namespace scorch::unwind {

using records::StackEnd;

/// The value of a register or of stack memory. If it cannot be had, the reason with which the stack then ends.
using Recovered = tl::expected<uint64_t, StackEnd>;

/// By DWARF number. Each is known or not.
class Registers {
 public:
  Recovered get(uint64_t number) const {
    if (number >= values_.size() || (known_ >> number & 1) == 0) return tl::unexpected(StackEnd::no_unwind_rule);
    return values_[number];
  }
  void set(unsigned number, uint64_t value) {
    values_[number] = value;
    known_ |= uint64_t{1} << number;
  }
  void forget_all() { known_ = 0; }

 private:
  std::array<uint64_t, cfi::frame_register_count> values_{};
  uint64_t known_ = 0;
};

class StackCopy {
 public:
  StackCopy(uint64_t start, Bytes bytes) : start_(start), bytes_(bytes) {}

  uint64_t start() const { return start_; }
  uint64_t end() const { return start_ + bytes_.size(); }

  bool holds(uint64_t address, size_t size = 8) const {
    return address - start_ <= bytes_.size() && size <= bytes_.size() - (address - start_);
  }
  /// The caller must have checked the address with `holds`.
  uint64_t word_at(uint64_t address) const { return load_unaligned<uint64_t>(bytes_.data() + (address - start_)); }

  /// Asks for the bytes that follow `address`. In a recording they are not in any cache yet, and each return address
  /// is needed to find the next, so without this a walk waits for memory once per frame.
  void prefetch_from(uint64_t address) {
    const size_t position = address - start_;
    const size_t until = std::min(position + prefetch_distance, bytes_.size());
    for (prefetched_ = std::max(prefetched_, position); prefetched_ < until; prefetched_ += cache_line_size) {
      __builtin_prefetch(bytes_.data() + prefetched_);
    }
  }

  /// A little-endian value of up to 8 bytes.
  Recovered read(uint64_t address, size_t size = 8) const {
    if (!holds(address, size)) return tl::unexpected(ending_at(address));
    uint64_t value = 0;
    std::memcpy(&value, bytes_.data() + (address - start_), size);
    return value;
  }

  /// Why the stack ends, when unwinding needs `address` and that lies outside the copy.
  StackEnd ending_at(uint64_t address) const {
    return address - start_ < plausible_stack_size ? StackEnd::copy_too_short : StackEnd::no_unwind_rule;
  }

 private:
  /// The usual limit on a stack's size. An address further off is more likely a wild pointer than a frame.
  static constexpr uint64_t plausible_stack_size = 8 << 20;
  static constexpr size_t cache_line_size = 64;
  static constexpr size_t prefetch_distance = 1024;

  uint64_t start_;
  Bytes bytes_;
  size_t prefetched_ = 0;
};

}  // namespace scorch::unwind
