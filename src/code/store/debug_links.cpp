#include "code/store/debug_links.h"

#include <elf.h>

#include <algorithm>

#include "code/elf/decompress.h"

namespace scorch::store {

bool holds_code(const elf::ElfFile& file) {
  const auto& sections = file.headers().sections;
  return std::none_of(sections.begin(), sections.end(), [](const elf::SectionHeader& section) {
    return section.name == ".text" && section.type == SHT_NOBITS;
  });
}

bool holds_names(const elf::ElfFile& file) {
  return file.find_section(".debug_info") != nullptr || file.find_section(".symtab") != nullptr;
}

bool has_build_id(const elf::ElfFile& file, const BuildId& build_id) {
  return !file.build_id().empty() && file.build_id().matches(build_id);
}

std::optional<DebugLink> read_debug_link(const elf::ElfFile& code) {
  const auto section = code.section(".gnu_debuglink");
  if (!section) return std::nullopt;
  ByteCursor cursor = code.headers().encoding.cursor(section->bytes);
  const std::string_view name = cursor.c_string();
  cursor.skip(-cursor.position() & 3);
  const uint32_t checksum = cursor.u32();
  return cursor.ok() ? std::optional(DebugLink{name, checksum}) : std::nullopt;
}

bool is_debug_file_of(const elf::ElfFile& candidate, const elf::ElfFile& code) {
  if (&candidate == &code || !holds_names(candidate)) return false;
  // The checksum means reading the whole file, so build ids decide where both have one.
  if (!code.build_id().empty() && !candidate.build_id().empty()) return has_build_id(candidate, code.build_id());
  if (const auto link = read_debug_link(code)) return elf::debug_link_checksum(candidate.image()) == link->checksum;
  const auto go_id = code.section(".note.go.buildid");
  const auto candidate_go_id = candidate.section(".note.go.buildid");
  return go_id && candidate_go_id && std::ranges::equal(go_id->bytes, candidate_go_id->bytes);
}

std::optional<SupplementLink> read_debug_sup(const elf::ElfFile& file, bool is_supplement) {
  const auto section = file.section(".debug_sup");
  if (!section) return std::nullopt;
  ByteCursor cursor(section->bytes);
  cursor.skip(2);
  if ((cursor.u8() != 0) != is_supplement) return std::nullopt;
  const std::string_view path = cursor.c_string();
  const BuildId id(cursor.counted_bytes());
  return cursor.ok() ? std::optional(SupplementLink{path, id}) : std::nullopt;
}

std::optional<SupplementLink> read_supplement_link(const elf::ElfFile& file) {
  const auto section = file.section(".gnu_debugaltlink");
  if (!section) return read_debug_sup(file, false);
  ByteCursor cursor(section->bytes);
  const std::string_view path = cursor.c_string();
  return SupplementLink{path, BuildId(cursor.rest())};
}

}  // namespace scorch::store
