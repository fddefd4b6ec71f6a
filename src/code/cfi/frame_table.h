// Call-frame information: .eh_frame and .debug_frame.
#pragma once

#include <optional>
#include <vector>

#include "base/ids.h"
#include "code/cfi/frame_entry.h"
#include "code/cfi/frame_rules.h"
#include "code/elf/elf_file.h"

namespace scorch::cfi {

/// The call-frame entries of one section, by address. It points into its file, which must outlive it.
///
/// It is immutable, so any thread may look, and a lookup allocates nothing. A damaged entry counts as absent.
class FrameTable {
 public:
  /// A table without entries.
  FrameTable() = default;
  /// `search_table` is .eh_frame_hdr, the linker's sorted index. Without it, the constructor reads all entries to build
  /// one.
  explicit FrameTable(const FrameSection& section, const std::optional<elf::Section>& search_table = std::nullopt);

  /// Both are empty for a file without that section.
  static FrameTable from_eh_frame(const elf::ElfFile& file);
  static FrameTable from_debug_frame(const elf::ElfFile& file);

  size_t size() const { return index_.size() + search_rows_.size() / sizeof(SearchRow); }

  /// The code that the entry around `address` covers: a function, or the hot or cold part of one.
  std::optional<FunctionBounds> function_at(LinkAddress address) const;
  std::optional<FrameRules> rules_at(LinkAddress address) const;

 private:
  /// Both are relative to the start of .eh_frame_hdr.
  struct SearchRow {
    int32_t start;
    int32_t entry;
  };
  struct IndexRow {
    LinkAddress start;
    uint64_t position;
  };

  bool adopt_search_table(const elf::Section& table);
  void build_index();
  /// The position in the section of the last entry that starts at or before `address`.
  std::optional<uint64_t> search(LinkAddress address) const;
  std::optional<uint64_t> search_index(LinkAddress address) const;
  std::optional<FrameEntry> entry_at(LinkAddress address) const;

  FrameSection section_;
  Bytes search_rows_;
  LinkAddress search_base_{};
  std::vector<IndexRow> index_;
};

}  // namespace scorch::cfi
