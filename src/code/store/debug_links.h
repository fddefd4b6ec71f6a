// What ties a binary to its debug files, and tells the two kinds of file apart.
#pragma once

#include <optional>
#include <string_view>

#include "code/elf/elf_file.h"

namespace scorch::store {

/// A separate debug file has the build id of its binary, but neither its code nor its file offsets.
bool holds_code(const elf::ElfFile& file);
bool holds_names(const elf::ElfFile& file);
bool has_build_id(const elf::ElfFile& file, const BuildId& build_id);

struct DebugLink {
  std::string_view name;
  uint32_t checksum = 0;
};

struct SupplementLink {
  std::string_view path;
  BuildId id;
};

std::optional<DebugLink> read_debug_link(const elf::ElfFile& code);
/// It takes proof: the build id, or else the debug link's checksum or Go's own build id.
bool is_debug_file_of(const elf::ElfFile& candidate, const elf::ElfFile& code);

/// DWARF 5's form, which both files have: a version, whether this is the supplement, its path and a checksum.
std::optional<SupplementLink> read_debug_sup(const elf::ElfFile& file, bool is_supplement);
/// In GNU's form or DWARF 5's.
std::optional<SupplementLink> read_supplement_link(const elf::ElfFile& file);

}  // namespace scorch::store
