#include "code/process/moved_text.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/heap.h"

namespace scorch::process {
namespace {

Mapping latest_mapping(const AddressSpace& space, uint64_t address) {
  return space.find(RuntimeAddress{address}, UINT64_MAX);
}

bool is_whole_huge_pages(uint64_t start, uint64_t end) {
  return start % huge_page_size == 0 && end % huge_page_size == 0;
}

/// The first run of one file's code that overlaps [start, end). A change of protection may have cut it in pieces.
std::optional<Mapping> file_code_in(const AddressSpace& space, const Modules& modules, uint64_t start, uint64_t end) {
  // Code that was rounded out to huge pages has at most a gap and the file's headers before it.
  constexpr int most_pieces = 4;
  Mapping code = latest_mapping(space, start);
  for (int piece = 1; !code.executable && code.end < end && piece < most_pieces; ++piece) {
    code = latest_mapping(space, code.end);
  }
  if (!code.executable || modules[code.module].kind != ModuleKind::file) return std::nullopt;
  const auto continues = [&](const Mapping& piece) {
    return piece.executable && piece.module == code.module && piece.bias == code.bias;
  };
  while (code.end <= end && code.end != UINT64_MAX && continues(latest_mapping(space, code.end))) {
    code.end = latest_mapping(space, code.end).end;
  }
  if (code.start != 0 && continues(latest_mapping(space, code.start - 1))) {
    code.start = latest_mapping(space, code.start - 1).start;
  }
  return code;
}

}  // namespace

std::optional<Mapping> text_moved_by(const records::Mmap& mmap, const AddressSpace& space, const Modules& modules,
                                     ModuleId program) {
  const bool is_unnamed = mmap.path == "//anon" || mmap.path.starts_with("[anon:");
  const bool is_hugetlb = (mmap.flags & MAP_HUGETLB) != 0;
  const bool is_temporary_file = mmap.path.ends_with(" (deleted)") && mmap.build_id.empty();
  const uint64_t start = raw(mmap.start);
  const uint64_t end = start + mmap.length;
  if (!(is_unnamed || is_hugetlb || is_temporary_file) || end <= start) return std::nullopt;
  std::optional<Mapping> code = file_code_in(space, modules, start, end);
  if (!code || modules[code->module].path == mmap.path) return std::nullopt;

  const bool is_all_of_it = start == code->start && end == code->end;
  const bool is_its_huge_pages =
      is_whole_huge_pages(start, end) && start + huge_page_size > code->start && end < code->end + huge_page_size;
  // The offset of anonymous memory is the address at which it was created, so another one shows an `mremap`.
  const bool was_prepared_elsewhere = is_unnamed && mmap.page_offset != start && mmap.page_offset != 0;
  // A main program is never unloaded. For a library it takes a second sign.
  const bool is_still_loaded = code->module == program || was_prepared_elsewhere || is_hugetlb;
  if (!is_still_loaded || !(is_all_of_it || is_its_huge_pages)) return std::nullopt;
  code->start = std::max(code->start, start);
  code->end = std::min(code->end, end);
  return code;
}

std::optional<Mapping> text_moved_below(const Mapping& next, const AddressSpace& space, const Modules& modules) {
  if (next.start == 0 || modules[next.module].kind != ModuleKind::file) return std::nullopt;
  const Mapping gap = latest_mapping(space, next.start - 1);
  if (gap.start == 0 || modules[gap.module].kind != ModuleKind::jit) return std::nullopt;
  const Mapping before = latest_mapping(space, gap.start - 1);
  if (before.module != next.module || before.bias != next.bias) return std::nullopt;

  const bool is_all_of_it = !before.executable && !next.executable;
  if (!is_all_of_it && !is_whole_huge_pages(gap.start, next.start)) return std::nullopt;
  return Mapping{.start = gap.start, .end = next.start, .bias = next.bias, .module = next.module, .executable = true};
}

}  // namespace scorch::process
