#include "code/symbols/plt_symbols.h"

#include <elf.h>

#include <algorithm>

#include "base/hash_map.h"

namespace scorch::symbols {
namespace {

struct SlotTarget {
  /// 0 for a target that is chosen at run time, by the function at `addend`.
  uint32_t symbol_index = 0;
  uint64_t addend = 0;
};

struct SlotRelocations {
  HashMap<uint64_t, SlotTarget> targets;
  /// The slots of `.rela.plt` in order, since a stub that only calls the dynamic linker gives it a position there.
  std::vector<uint64_t> lazy_slots;
};

SlotRelocations read_slot_relocations(const elf::ElfFile& file) {
  const bool is_x86 = file.architecture() == Architecture::x86_64;
  const auto types = is_x86 ? std::array<uint32_t, 3>{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE}
                            : std::array<uint32_t, 3>{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE};
  SlotRelocations relocations;
  for (const elf::SectionHeader& section : file.headers().sections) {
    if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) continue;
    const bool is_lazy = section.name == ".rela.plt";
    ByteCursor cursor = file.headers().encoding.cursor(file.contents(section));
    while (cursor.remaining() >= sizeof(Elf64_Rela)) {
      const uint64_t slot = cursor.u64();
      const uint64_t info = cursor.u64();
      const uint64_t addend = cursor.u64();
      if (is_lazy) relocations.lazy_slots.push_back(slot);
      if (std::ranges::find(types, static_cast<uint32_t>(info)) == types.end()) continue;
      relocations.targets[slot] = {.symbol_index = static_cast<uint32_t>(info >> 32), .addend = addend};
    }
  }
  return relocations;
}

bool skip_opcode(ByteCursor& cursor, std::string_view opcode) {
  if (!as_text(cursor.rest()).starts_with(opcode)) return false;
  cursor.skip(opcode.size());
  return true;
}

/// The slot of a stub that starts at `code`, or 0.
uint64_t x86_stub_slot(Bytes code, uint64_t address, const SlotRelocations& relocations) {
  ByteCursor cursor(code);
  const bool is_branch_target = skip_opcode(cursor, "\xf3\x0f\x1e\xfa");  // endbr64
  if (is_branch_target && skip_opcode(cursor, "\x68")) {                  // push $position
    const uint32_t position = cursor.u32();
    return position < relocations.lazy_slots.size() ? relocations.lazy_slots[position] : 0;
  }
  if (skip_opcode(cursor, "\x41\xbb")) cursor.skip(4);  // mov $position, %r11d
  skip_opcode(cursor, "\xf2");                          // bnd
  if (!skip_opcode(cursor, "\xff\x25")) return 0;       // jmp *distance(%rip)
  const int64_t distance = cursor.i32();
  return cursor.ok() ? address + cursor.position() + static_cast<uint64_t>(distance) : 0;
}

uint64_t aarch64_stub_slot(Bytes code, uint64_t address) {
  constexpr uint32_t bti_c = 0xd503245f;
  ByteCursor cursor(code);
  uint32_t page = cursor.u32();
  if (page == bti_c) {
    page = cursor.u32();
    address += 4;
  }
  const uint32_t load = cursor.u32();
  // adrp x16, page; ldr x17, [x16, offset]
  if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) return 0;
  const uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
  const auto distance = static_cast<uint64_t>(static_cast<int64_t>(pages << 43) >> 31);
  return (address & ~uint64_t{0xfff}) + distance + (load >> 10 & 0xfff) * 8;
}

std::string stub_name(const SlotTarget& target, const ElfSymbolTable& imports, const ElfSymbols& functions) {
  if (target.symbol_index != 0 && target.symbol_index < imports.size()) {
    return fmt::format("{}@plt", imports.name(imports[target.symbol_index]));
  }
  const auto chooser = functions.find(target.addend);
  if (chooser && chooser->symbol.start == target.addend) return fmt::format("{}@plt", chooser->symbol.name);
  // As objdump spells it.
  return fmt::format("*ABS*+{:#x}@plt", target.addend);
}

}  // namespace

bool is_plt_section(const elf::SectionHeader& section) {
  return section.name == ".plt" || section.name == ".iplt" || section.name.starts_with(".plt.");
}

PltSymbols::PltSymbols(const elf::ElfFile& file, const ElfSymbols& functions) {
  if (file.architecture() == Architecture::other) return;
  const bool is_x86 = file.architecture() == Architecture::x86_64;
  const size_t step = is_x86 ? 8 : 4;
  const size_t longest_stub = is_x86 ? 16 : 24;
  const SlotRelocations relocations = read_slot_relocations(file);
  const ElfSymbolTable imports = ElfSymbolTable::dynamic(file);

  for (const elf::SectionHeader& section : file.headers().sections) {
    if (!is_plt_section(section)) continue;
    const Bytes code = file.contents(section);
    const size_t first_stub = stubs_.size();
    for (size_t position = 0; position < code.size(); position += step) {
      const uint64_t address = section.address + position;
      const Bytes rest = code.subspan(position);
      const auto target = relocations.targets.find(is_x86 ? x86_stub_slot(rest, address, relocations)
                                                          : aarch64_stub_slot(rest, address));
      if (target == relocations.targets.end()) continue;

      if (stubs_.size() > first_stub) {
        stubs_.back().size = std::min(stubs_.back().size, address - stubs_.back().start);
      } else if (position > 0) {
        // The code that calls the dynamic linker belongs to no function.
        stubs_.push_back({.start = section.address, .size = position});
      }
      stubs_.push_back({.name = names_.keep(stub_name(target->second, imports, functions)),
                        .start = address,
                        .size = std::min(longest_stub, rest.size())});
      // Without its first instruction, an AArch64 stub can look like another.
      if (!is_x86) position += step;
    }
  }
  std::ranges::sort(stubs_, {}, &Symbol::start);
}

std::optional<Symbol> PltSymbols::find(uint64_t address) const {
  const auto above = std::ranges::upper_bound(stubs_, address, {}, &Symbol::start);
  if (above == stubs_.begin()) return std::nullopt;
  const Symbol& stub = *std::prev(above);
  return address - stub.start < stub.size ? std::optional(stub) : std::nullopt;
}

}  // namespace scorch::symbols
