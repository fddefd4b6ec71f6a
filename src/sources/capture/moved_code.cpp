#include "sources/capture/moved_code.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "code/store/file_pool.h"
#include "code/store/running_system.h"

namespace scorch::capture {
namespace {

using kernel::ProcMapping;

const elf::ElfFile* open_mapped_file(store::FilePool& pool, Pid pid, const ProcMapping& mapping) {
  for (const std::string& path :
       store::mapped_file_paths(pid, mapping.path, RuntimeAddress{mapping.start}, RuntimeAddress{mapping.end})) {
    const auto file = pool.open(path);
    if (file && file->facts.has_inode(mapping.inode)) return file->elf;
  }
  return nullptr;
}

/// The mapping of the code of `file` that `copy` has replaced, if it has. `neighbour` still maps a part of the file.
std::optional<ProcMapping> replaced_mapping(const ProcMapping& copy, const ProcMapping& neighbour,
                                            const elf::ElfFile& file, Pid pid) {
  const uint64_t page_mask = static_cast<uint64_t>(getpagesize()) - 1;
  // Two segments can share a page of the file, so each that the neighbour may show is tried.
  for (const elf::SegmentHeader& shown : file.headers().segments) {
    const bool is_shown =
        neighbour.offset >= (shown.offset & ~page_mask) && neighbour.offset < shown.offset + shown.file_size;
    if (shown.type != PT_LOAD || !is_shown) continue;
    const uint64_t load_bias = neighbour.start - (shown.address - shown.offset + neighbour.offset);

    for (const elf::SegmentHeader& code : file.headers().segments) {
      if (code.type != PT_LOAD || (code.flags & PF_X) == 0) continue;
      const uint64_t code_start = load_bias + code.address;
      ProcMapping original = neighbour;
      original.start = std::max(copy.start, code_start & ~page_mask);
      original.end = std::min(copy.end, (code_start + code.file_size + page_mask) & ~page_mask);
      original.offset = code.offset + (original.start - code_start);
      original.protection = PROT_READ | PROT_EXEC;
      if (holds_code_of(file, FileOffset{original.offset}, pid, original.start, original.end)) return original;
    }
  }
  return std::nullopt;
}

}  // namespace

bool may_hold_moved_code(std::string_view path) {
  return path.empty() || path == "//anon" || path.starts_with("[anon:") || path.ends_with(" (deleted)");
}

bool holds_code_of(const elf::ElfFile& file, FileOffset offset, Pid pid, uint64_t start, uint64_t end) {
  if (end <= start) return false;
  const auto memory = open_file(fmt::format("/proc/{}/mem", pid), O_RDONLY);
  if (!memory) return false;

  // Pieces spread over the range stand for all of it. A few may differ, where a probe or a hot patch was put in.
  constexpr uint64_t most_pieces = 32;
  std::array<uint8_t, 256> piece{};
  const uint64_t step = std::max<uint64_t>(piece.size(), (end - start) / most_pieces);
  int equal = 0;
  int different = 0;
  for (uint64_t distance = 0; distance + piece.size() <= end - start; distance += step) {
    const std::optional<LinkAddress> address = file.link_address(FileOffset{raw(offset) + distance});
    Bytes expected = address ? file.bytes_at(*address) : Bytes();
    expected = expected.first(std::min(expected.size(), piece.size()));
    if (std::ranges::all_of(expected, [](uint8_t byte) { return byte == 0; })) continue;
    const ssize_t size = pread(memory->get(), piece.data(), expected.size(), static_cast<off_t>(start + distance));
    ++(size > 0 && std::ranges::equal(expected, Bytes(piece).first(static_cast<size_t>(size))) ? equal : different);
  }
  return equal > 8 * different;
}

std::vector<ProcMapping> with_moved_code(std::vector<ProcMapping> mappings, Pid pid) {
  // The other parts of a file lie next to its code, apart from what the linker or huge pages leave as padding.
  constexpr uint64_t widest_gap = 4 << 20;
  constexpr size_t most_neighbours = 3;
  store::FilePool pool;
  const size_t count = mappings.size();
  for (size_t index = 0; index < count; ++index) {
    if ((mappings[index].protection & PROT_EXEC) == 0 || !may_hold_moved_code(mappings[index].path)) continue;
    const ProcMapping copy = mappings[index];
    for (size_t other = index - std::min(index, most_neighbours); other < count && other <= index + most_neighbours;
         ++other) {
      const ProcMapping& neighbour = mappings[other];
      const uint64_t gap = other < index ? copy.start - neighbour.end : neighbour.start - copy.end;
      if (!neighbour.path.starts_with('/') || neighbour.inode == copy.inode || gap > widest_gap) continue;
      const elf::ElfFile* file = open_mapped_file(pool, pid, neighbour);
      std::optional<ProcMapping> original =
          file != nullptr ? replaced_mapping(copy, neighbour, *file, pid) : std::nullopt;
      if (!original) continue;
      mappings.push_back(std::move(*original));
      break;
    }
  }
  return mappings;
}

}  // namespace scorch::capture
