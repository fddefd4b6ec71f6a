#include "code/cfi/frame_table.h"

#include <dwarf.h>

#include <algorithm>
#include <tuple>

#include "code/cfi/frame_program.h"

namespace scorch::cfi {

FrameTable::FrameTable(const FrameSection& section, const std::optional<elf::Section>& search_table)
    : section_(section) {
  if (!search_table || !adopt_search_table(*search_table)) build_index();
}

FrameTable FrameTable::from_eh_frame(const elf::ElfFile& file) {
  const std::optional<elf::Section> section = file.section(".eh_frame");
  if (!section) return {};
  return FrameTable({FrameFormat::eh_frame, section->address, section->bytes}, file.section(".eh_frame_hdr"));
}

FrameTable FrameTable::from_debug_frame(const elf::ElfFile& file) {
  const std::optional<elf::Section> section = file.section(".debug_frame");
  if (!section) return {};
  return FrameTable({FrameFormat::debug_frame, section->address, section->bytes});
}

std::optional<FunctionBounds> FrameTable::function_at(LinkAddress address) const {
  const std::optional<FrameEntry> entry = entry_at(address);
  if (!entry) return std::nullopt;
  return entry->bounds;
}

std::optional<FrameRules> FrameTable::rules_at(LinkAddress address) const {
  const std::optional<FrameEntry> entry = entry_at(address);
  if (!entry) return std::nullopt;
  return run_frame_program(section_, *entry, address);
}

bool FrameTable::adopt_search_table(const elf::Section& table) {
  ByteCursor cursor(table.bytes);
  const uint8_t version = cursor.u8();
  const uint8_t section_encoding = cursor.u8();
  const uint8_t count_encoding = cursor.u8();
  const uint8_t row_encoding = cursor.u8();
  // Linkers write the search table in only this encoding, so no other is supported.
  if (version != 1 || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return false;

  read_frame_pointer(cursor, section_encoding, table.address);
  const uint64_t count = read_frame_pointer(cursor, count_encoding, table.address);
  search_rows_ = cursor.items(count, sizeof(SearchRow));
  search_base_ = table.address;
  return !search_rows_.empty();
}

void FrameTable::build_index() {
  for (std::optional<uint64_t> position = 0; position; position = next_frame_entry(section_, *position)) {
    const std::optional<FrameEntry> entry = read_frame_entry(section_, *position);
    // A linker leaves the entries of discarded functions in .debug_frame, at address 0.
    if (entry && raw(entry->bounds.start) != 0 && entry->bounds.start < entry->bounds.end) {
      index_.push_back({entry->bounds.start, *position});
    }
  }
  std::sort(index_.begin(), index_.end(), [](const IndexRow& left, const IndexRow& right) {
    return std::tie(left.start, left.position) < std::tie(right.start, right.position);
  });
}

std::optional<uint64_t> FrameTable::search(LinkAddress address) const {
  const auto row = [this](size_t index) {
    return load_unaligned<SearchRow>(search_rows_.data() + index * sizeof(SearchRow));
  };
  const auto wanted = static_cast<int64_t>(raw(address) - raw(search_base_));

  // A branchless binary search: the outcome of each comparison is random, so a branch would often be mispredicted.
  size_t first = 0;
  for (size_t count = search_rows_.size() / sizeof(SearchRow); count > 1; count -= count / 2) {
    const size_t middle = first + count / 2;
    first = row(middle).start <= wanted ? middle : first;
  }
  if (row(first).start > wanted) return std::nullopt;
  return raw(search_base_) + static_cast<uint64_t>(row(first).entry) - raw(section_.address);
}

std::optional<uint64_t> FrameTable::search_index(LinkAddress address) const {
  const auto after = std::upper_bound(index_.begin(), index_.end(), address,
                                      [](LinkAddress wanted, const IndexRow& row) { return wanted < row.start; });
  if (after == index_.begin()) return std::nullopt;
  return std::prev(after)->position;
}

std::optional<FrameEntry> FrameTable::entry_at(LinkAddress address) const {
  const std::optional<uint64_t> position = search_rows_.empty() ? search_index(address) : search(address);
  if (!position) return std::nullopt;
  std::optional<FrameEntry> entry = read_frame_entry(section_, *position);
  if (entry && !entry->bounds.contains(address)) entry.reset();
  return entry;
}

}  // namespace scorch::cfi
