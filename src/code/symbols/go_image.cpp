#include "code/symbols/go_image.h"

#include <elf.h>

#include <algorithm>

namespace scorch::symbols {
namespace {

/// A real program has one or two. The limit bounds the work on a damaged one.
constexpr size_t most_go_candidates = 16;

const elf::SectionHeader* go_table_section(const elf::ElfFile& file) {
  const elf::SectionHeader* section = file.find_section(".gopclntab");
  return section != nullptr ? section : file.find_section(".data.rel.ro.gopclntab");
}

/// Adds the aligned addresses, in segments with the flag `segment_flag`, at which `matches` accepts the bytes.
template <class Matches>
void scan_segments(const elf::ElfFile& file, uint32_t segment_flag, const Matches& matches,
                   std::vector<uint64_t>& found) {
  const elf::ElfEncoding& encoding = file.headers().encoding;
  const size_t step = encoding.word_size();
  size_t allowance = file.image().size();
  for (const elf::SegmentHeader& segment : file.headers().segments) {
    if (segment.type != PT_LOAD || (segment.flags & segment_flag) == 0) continue;
    const Bytes bytes = elf::bytes_within(file.image(), segment.offset, segment.file_size);
    if (bytes.size() > allowance) return;
    allowance -= bytes.size();
    for (size_t at = -segment.address % step; at < bytes.size() && found.size() < most_go_candidates; at += step) {
      if (matches(encoding.cursor(bytes.subspan(at)))) found.push_back(segment.address + at);
    }
  }
}

}  // namespace

bool GoImage::may_be_go(const elf::ElfFile& file) {
  // The note is found by its owner's name, because llvm-strip garbles the section names of some Go programs.
  const auto is_go_note = [&](const elf::SectionHeader& section) {
    constexpr size_t note_header_size = 12;
    return section.type == SHT_NOTE && elf::string_at(file.contents(section), note_header_size) == "Go";
  };
  return file.headers().sections.empty() || go_table_section(file) != nullptr ||
         file.find_section(".go.buildinfo") != nullptr || std::ranges::any_of(file.headers().sections, is_go_note);
}

GoImage::GoImage(const elf::ElfFile& file) : file_(&file) {
  const elf::SectionHeader* section = file.find_section(".rela.dyn");
  if (section == nullptr || !file.headers().encoding.is_64_bit) return;
  for (ByteCursor entries = cursor(file.contents(*section)); entries.remaining() >= sizeof(Elf64_Rela);) {
    const uint64_t place = entries.u64();
    const bool has_symbol = ELF64_R_SYM(entries.u64()) != 0;
    const uint64_t addend = entries.u64();
    if (!has_symbol) relocated_.emplace_back(place, addend);
  }
  std::ranges::sort(relocated_);
}

ByteCursor GoImage::cursor(Bytes bytes, uint64_t offset) const {
  ByteCursor cursor = file_->headers().encoding.cursor(bytes);
  cursor.seek(offset);
  return cursor;
}

uint64_t GoImage::pointer_at(uint64_t address) const {
  const auto found = std::ranges::lower_bound(relocated_, std::pair(address, uint64_t{0}));
  if (found != relocated_.end() && found->first == address) return found->second;
  ByteCursor place = cursor(bytes_at(address));
  return word(place);
}

std::vector<uint64_t> GoImage::table_candidates() const {
  if (const elf::SectionHeader* section = go_table_section(*file_)) return {section->address};
  // An external linker merges the table of a position-independent program into .data.rel.ro.
  const auto starts_table = [this](ByteCursor header) {
    if (header.u32() >> 4 != 0x0fffffff || header.u16() != 0) return false;
    const uint8_t instruction_unit = header.u8();
    return instruction_unit >= 1 && instruction_unit <= 4 && header.u8() == word_size();
  };
  std::vector<uint64_t> found;
  scan_segments(*file_, PF_R, starts_table, found);
  return found;
}

std::vector<uint64_t> GoImage::pointers_to(uint64_t target) const {
  std::vector<uint64_t> found;
  for (const auto& [place, value] : relocated_) {
    if (value == target && found.size() < most_go_candidates) found.push_back(place);
  }
  const auto is_pointer = [&](ByteCursor place) { return word(place) == target; };
  if (found.empty()) scan_segments(*file_, PF_W, is_pointer, found);
  return found;
}

}  // namespace scorch::symbols
