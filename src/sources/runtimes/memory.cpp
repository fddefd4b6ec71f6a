#include "sources/runtimes/memory.h"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

namespace scorch::runtimes {
namespace {

/// `bytes_from` gives as many bytes from an address on as it has in one place.
template <class BytesFrom>
bool read_in_parts(uint64_t address, std::span<uint8_t> out, BytesFrom bytes_from) {
  while (!out.empty()) {
    const Bytes part = bytes_from(address);
    if (part.empty()) return false;
    const size_t size = std::min(part.size(), out.size());
    std::memcpy(out.data(), part.data(), size);
    out = out.subspan(size);
    address += size;
  }
  return true;
}

}  // namespace

bool CopiedMemory::read(uint64_t address, std::span<uint8_t> out) {
  return read_in_parts(address, out, [this](uint64_t from) {
    const auto piece = std::ranges::find_if(pieces_, [from](const auto& copy) { return copy.holds(from, 1); });
    return piece != pieces_.end() ? piece->bytes.subspan(from - piece->address) : Bytes();
  });
}

bool LiveMemory::read(uint64_t address, std::span<uint8_t> out) {
  return read_in_parts(address, out, [this](uint64_t from) {
    const Bytes block = block_at(from - from % block_size);
    return block.empty() ? block : block.subspan(from % block_size);
  });
}

Bytes LiveMemory::block_at(uint64_t start) {
  if (const auto known = positions_.find(start); known != positions_.end()) {
    return Bytes(blocks_).subspan(known->second, block_size);
  }
  if (start == 0 || positions_.size() == most_blocks) return {};
  std::array<uint8_t, block_size> block{};
  const iovec local = {block.data(), block.size()};
  const iovec remote = {reinterpret_cast<void*>(start), block.size()};  // NOLINT(performance-no-int-to-ptr)
  const ssize_t size = process_vm_readv(tid_, &local, 1, &remote, 1, 0);
  if (size < 0 && errno == EPERM) was_refused_ = true;
  if (size != static_cast<ssize_t>(block.size())) return {};
  positions_.emplace(start, blocks_.size());
  ByteWriter(blocks_).bytes(block);
  return Bytes(blocks_).last(block_size);
}

}  // namespace scorch::runtimes
