// What a sample holds of a thread: its registers and its stacks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tl/expected.hpp>

#include "base/bytes.h"
#include "base/prefetch.h"
#include "code/cfi/frame_rules.h"
#include "code/unwind/other_stacks.h"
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

/// The kernel copies one run of bytes, from the stack pointer on. BPF copies pieces, and then the run is the piece that
/// the walk is in. Only `read` looks beyond the run.
class StackCopy {
 public:
  StackCopy(uint64_t start, Bytes bytes, std::span<const StackPiece> pieces = {})
      : start_(start), bytes_(bytes), pieces_(pieces) {
    move_to(start);
  }

  bool is_in_pieces() const { return !pieces_.empty(); }
  /// Makes the piece that holds `address` the run. That is empty where no piece does.
  void move_to(uint64_t address) {
    if (!is_in_pieces() || holds(address, 1)) return;
    const StackPiece* piece = piece_with(address, 1);
    if (piece != nullptr) current_piece_ = static_cast<size_t>(piece - pieces_.data());
    start_ = piece != nullptr ? piece->address : address;
    bytes_ = piece != nullptr ? piece->bytes : Bytes();
    prefetched_ = 0;
  }

  uint64_t start() const { return start_; }
  uint64_t end() const { return start_ + bytes_.size(); }

  bool holds(uint64_t address, size_t size = 8) const { return StackPiece{start_, bytes_}.holds(address, size); }
  /// The caller must have checked the address with `holds`.
  uint64_t word_at(uint64_t address) const { return load_unaligned<uint64_t>(bytes_.data() + (address - start_)); }

  /// Asks for the bytes that follow `address`. In a recording they are not in any cache yet, and each return address
  /// is needed to find the next, so without this a walk waits for memory once per frame.
  void prefetch_from(uint64_t address) {
    const size_t position = address - start_;
    const size_t until = std::min(position + prefetch_distance, bytes_.size());
    for (prefetched_ = std::max(prefetched_, position); prefetched_ < until; prefetched_ += cache_line_size) {
      prefetch_line(bytes_.data() + prefetched_);
    }
  }

  /// A little-endian value of up to 8 bytes.
  Recovered read(uint64_t address, size_t size = 8) const {
    const StackPiece run{start_, bytes_};
    const StackPiece* piece = run.holds(address, size) ? &run : piece_with(address, size);
    if (piece == nullptr) return tl::unexpected(ending_at(address));
    uint64_t value = 0;
    std::memcpy(&value, piece->bytes.data() + (address - piece->address), size);
    return value;
  }

  /// Why the stack ends, when unwinding needs `address` and that lies outside the copy.
  StackEnd ending_at(uint64_t address) const {
    return address - start_ < plausible_stack_size ? StackEnd::copy_too_short : StackEnd::no_unwind_rule;
  }

 private:
  /// A walk mostly needs the next piece, so the search starts where it is.
  const StackPiece* piece_with(uint64_t address, size_t size) const {
    for (size_t turn = 0; turn < pieces_.size(); ++turn) {
      const StackPiece& piece = pieces_[(current_piece_ + turn) % pieces_.size()];
      if (piece.holds(address, size)) return &piece;
    }
    return nullptr;
  }

  /// The usual limit on a stack's size. An address further off is more likely a wild pointer than a frame.
  static constexpr uint64_t plausible_stack_size = 8 << 20;
  static constexpr size_t cache_line_size = 64;
  static constexpr size_t prefetch_distance = 1024;

  uint64_t start_;
  Bytes bytes_;
  std::span<const StackPiece> pieces_;
  size_t current_piece_ = 0;
  size_t prefetched_ = 0;
};

}  // namespace scorch::unwind
