// The memory of another process.
#pragma once

#include <array>
#include <span>

#include "base/hash_map.h"
#include "base/ids.h"
#include "code/unwind/other_stacks.h"

namespace scorch::runtimes {

class Memory {
 public:
  virtual ~Memory() = default;
  /// False unless all of it could be read.
  virtual bool read(uint64_t address, std::span<uint8_t> out) = 0;
};

/// The parts that BPF copied.
class CopiedMemory final : public Memory {
 public:
  explicit CopiedMemory(std::span<const unwind::StackPiece> pieces) : pieces_(pieces) {}
  bool read(uint64_t address, std::span<uint8_t> out) override;

 private:
  std::span<const unwind::StackPiece> pieces_;
};

/// A running process, for the length of one reading. Each block is fetched once, so neighbouring objects share a
/// system call, and bytes that were checked cannot have changed when they are used.
class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(Pid tid) : tid_(tid) {}
  bool read(uint64_t address, std::span<uint8_t> out) override;
  /// Whether the kernel does not let this user read the process.
  bool was_refused() const { return was_refused_; }

 private:
  /// It divides every page size, so a block can be read either whole or not at all.
  static constexpr size_t block_size = 1024;
  static constexpr size_t most_blocks = 16 << 10;

  /// Valid until the next call. Empty if it cannot be read.
  Bytes block_at(uint64_t start);

  Pid tid_;
  bool was_refused_ = false;
  ByteBuffer blocks_;
  /// Where each block is in `blocks_`, by its address.
  HashMap<uint64_t, size_t> positions_;
};

}  // namespace scorch::runtimes
