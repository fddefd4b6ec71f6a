#include "sources/runtimes/hotspot/vm_memory.h"

#include <cerrno>

#include "sources/runtimes/memory.h"

namespace scorch::runtimes::hotspot {

Structure VmMemory::structure(uint64_t address, size_t size) const {
  ByteBuffer bytes(size);
  return LiveMemory(pid_).read(address, bytes) ? Structure(std::move(bytes)) : Structure();
}

std::string VmMemory::c_string(uint64_t address) const {
  constexpr size_t longest_name = 256;
  // An aligned part never reaches into the next page, which may not be mapped.
  constexpr size_t part_size = 64;
  LiveMemory memory(pid_);
  std::string text;
  while (text.size() < longest_name) {
    std::array<uint8_t, part_size> buffer{};
    const uint64_t start = address + text.size();
    const std::span<uint8_t> part = std::span(buffer).first(part_size - start % part_size);
    if (!memory.read(start, part)) return {};
    const std::string_view more = text_before_nul(part);
    text += more;
    if (more.size() < part.size()) break;
  }
  return text;
}

Result<> VmMemory::check_access(uint64_t mapped_address) const {
  LiveMemory memory(pid_);
  std::array<uint8_t, 1> byte{};
  if (memory.read(mapped_address, byte)) return {};
  if (!memory.was_refused()) return Failure(Error{.message = "it has ended", .system_code = ESRCH});
  return Failure(Error{
      .message = "the kernel would not let scorch read the process. Run with sudo, or have scorch start the program",
      .system_code = EPERM});
}

}  // namespace scorch::runtimes::hotspot
