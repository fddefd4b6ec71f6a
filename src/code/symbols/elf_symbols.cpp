#include "code/symbols/elf_symbols.h"

#include <elf.h>

#include <algorithm>
#include <tuple>

#include "code/symbols/folded_code.h"

namespace scorch::symbols {
namespace {

/// The low bits of an entry's id are the symbol's index in its table. The bits above them say which table that is.
constexpr unsigned symbol_index_bits = 30;
constexpr uint32_t symbol_index_mask = (1U << symbol_index_bits) - 1;

/// A kernel module's symbols count from the start of their section, and only for the section that is loaded first is
/// it known where that lies.
const elf::SectionHeader* first_loaded_code(const elf::ElfFile& file) {
  for (const elf::SectionHeader& section : file.headers().sections) {
    if ((section.flags & SHF_EXECINSTR) != 0 && section.size != 0 && !section.name.starts_with(".init")) {
      return &section;
    }
  }
  return nullptr;
}

bool serves(const ElfSymbolTable& table, const ElfSymbol& symbol, SymbolUse use) {
  if (symbol.name_offset == 0 || symbol.section_index == SHN_UNDEF || symbol.section_index == SHN_ABS) return false;
  if (use == SymbolUse::data) return symbol.type == STT_OBJECT && symbol.size != 0;
  if (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) return true;
  if (symbol.type != STT_NOTYPE && symbol.type != STT_OBJECT) return false;
  const elf::SectionHeader* section = table.section(symbol);
  if (section == nullptr || (section->flags & SHF_EXECINSTR) == 0) return false;
  // Arm and RISC-V mark stretches of code and data with "$x", "$d" and the like.
  const std::string_view name = table.name(symbol);
  return !name.starts_with('$') && !name.starts_with(".L");
}

std::vector<SymbolEntry> collect_entries(const std::vector<ElfSymbolTable>& tables, SymbolUse use,
                                         std::vector<uint32_t>& file_ids) {
  size_t total = 0;
  for (const ElfSymbolTable& table : tables) {
    total += table.size();
  }
  std::vector<SymbolEntry> entries;
  entries.reserve(total);
  for (uint32_t number = 0; number < tables.size(); ++number) {
    const ElfSymbolTable& table = tables[number];
    const elf::ElfHeaders& headers = table.file().headers();
    const elf::SectionHeader* only_section = headers.type == ET_REL ? first_loaded_code(table.file()) : nullptr;
    // The lowest bit of a 32-bit Arm function says whether it is Thumb code.
    const uint64_t address_mask = headers.machine == EM_ARM && use == SymbolUse::code ? ~uint64_t{1} : UINT64_MAX;
    const size_t count = std::min<size_t>(table.size(), symbol_index_mask);
    for (uint32_t index = 0; index < count; ++index) {
      const ElfSymbol symbol = table[index];
      if (symbol.type == STT_FILE) file_ids.push_back(number << symbol_index_bits | index);
      if (!serves(table, symbol, use) || (headers.type == ET_REL && table.section(symbol) != only_section)) continue;
      entries.push_back({.start = symbol.value & address_mask,
                         .size = static_cast<uint32_t>(std::min<uint64_t>(symbol.size, UINT32_MAX)),
                         .id = number << symbol_index_bits | index});
    }
  }
  return entries;
}

uint64_t stated_size(SymbolIndex::Aliases aliases) {
  return std::ranges::max(aliases, {}, &SymbolEntry::size).size;
}

/// Ranks aliases by their displayed names: fewer leading underscores is better, and then a longer name.
auto name_merit(std::string_view mangled) {
  const std::string name = demangled(mangled);
  const size_t underscores = std::min(name.find_first_not_of('_'), name.size());
  return std::tuple(-static_cast<int64_t>(underscores), name.size(),
                    !name.starts_with("SyS") && !name.starts_with("compat_SyS"));
}

}  // namespace

struct ElfSymbols::Candidate {
  const ElfSymbolTable* table = nullptr;
  ElfSymbol symbol;
  bool has_extent = false;

  std::string_view name() const { return table->name(symbol); }

  /// The order in which perf weighs aliases.
  bool beats(const Candidate& other) const {
    if (merit() != other.merit()) return merit() > other.merit();
    return name() != other.name() && name_merit(name()) > name_merit(other.name());
  }

  std::array<bool, 4> merit() const {
    return {has_extent, symbol.type != STT_NOTYPE, symbol.binding != STB_WEAK, symbol.binding == STB_GLOBAL};
  }
};

ElfSymbols::ElfSymbols(std::vector<ElfSymbolTable> tables, SymbolUse use)
    : tables_(std::move(tables)), index_(collect_entries(tables_, use, file_ids_)), choices_(index_.entries().size()) {
  inside_earlier_.reserve(index_.entries().size());
  uint64_t reach = 0;
  for (const SymbolEntry& entry : index_.entries()) {
    inside_earlier_.push_back(entry.start < reach);
    reach = std::max(reach, entry.start + std::min<uint64_t>(entry.size, UINT64_MAX - entry.start));
  }
}

ElfSymbols::Candidate ElfSymbols::candidate(const SymbolEntry& entry) const {
  const ElfSymbolTable& table = tables_[entry.id >> symbol_index_bits];
  return {.table = &table, .symbol = table[entry.id & symbol_index_mask], .has_extent = entry.size != 0};
}

const SymbolEntry& ElfSymbols::best_of(SymbolIndex::Aliases aliases) const {
  if (aliases.size() == 1) return aliases.front();
  std::atomic<uint16_t>& choice = choices_[index_.position_of(aliases.front())];
  if (const uint16_t known = choice.load(std::memory_order_relaxed)) return aliases[known - 1U];

  size_t best_rank = 0;
  Candidate best;
  for (size_t rank = 0; rank < std::min<size_t>(aliases.size(), UINT16_MAX); ++rank) {
    Candidate next = candidate(aliases[rank]);
    // Before it chooses, perf stretches the last alias of a table to the next symbol.
    if (rank + 1 == aliases.size() || candidate(aliases[rank + 1]).table != next.table) next.has_extent = true;
    if (rank == 0 || next.beats(best)) {
      best = next;
      best_rank = rank;
    }
  }
  choice.store(static_cast<uint16_t>(best_rank + 1), std::memory_order_relaxed);
  return aliases[best_rank];
}

std::string_view ElfSymbols::unit_of(const SymbolEntry& entry, const Candidate& symbol) const {
  if (symbol.symbol.binding != STB_LOCAL) return {};
  const auto next_file = std::ranges::upper_bound(file_ids_, entry.id);
  if (next_file == file_ids_.begin()) return {};
  const uint32_t file = *std::prev(next_file);
  if (file >> symbol_index_bits != entry.id >> symbol_index_bits) return {};
  return symbol.table->name((*symbol.table)[file & symbol_index_mask]);
}

SymbolMatch ElfSymbols::match(SymbolIndex::Aliases aliases) const {
  const SymbolEntry& entry = best_of(aliases);
  const Candidate best = candidate(entry);
  const uint64_t start = aliases.front().start;
  if (const uint64_t size = stated_size(aliases))
    return {.symbol = {.name = best.name(), .start = start, .size = size, .unit = unit_of(entry, best)}};

  const SymbolIndex::Aliases next = index_.after(aliases);
  uint64_t end = next.empty() ? start + 1 : next.front().start;
  if (const elf::SectionHeader* section = best.table->section(best.symbol)) {
    const uint64_t section_end = std::max(section->address + section->size, start);
    end = next.empty() ? section_end : std::min(end, section_end);
  }
  return {.symbol = {.name = best.name(), .start = start, .size = end - start, .unit = unit_of(entry, best)},
          .states_size = false};
}

std::optional<SymbolMatch> ElfSymbols::find(uint64_t address) const {
  // Assembly can put labels and extra entry points inside a function. This bounds how far back to look for the
  // function.
  constexpr int most_inner_symbols = 64;
  const SymbolIndex::Aliases closest = index_.at_or_before(address);
  SymbolIndex::Aliases aliases = closest;
  bool closest_has_ended = false;
  for (int step = 0; step < most_inner_symbols && !aliases.empty(); ++step) {
    const uint64_t start = aliases.front().start;
    const uint64_t size = stated_size(aliases);
    if (address - start < size) return match(aliases);
    // A label ends with the function around it.
    closest_has_ended = closest_has_ended || closest.front().start - start < size;
    if (!inside_earlier_[index_.position_of(aliases.front())]) break;
    aliases = index_.before(aliases);
  }
  if (closest.empty() || closest_has_ended) return std::nullopt;
  const SymbolMatch label = match(closest);
  return address - label.symbol.start < label.symbol.size ? std::optional(label) : std::nullopt;
}

uint64_t ElfSymbols::next_start(uint64_t address) const {
  const auto above = std::ranges::upper_bound(index_.entries(), address, {}, &SymbolEntry::start);
  return above == index_.entries().end() ? UINT64_MAX : above->start;
}

std::optional<SymbolMatch> ElfSymbols::find_closest(uint64_t address) const {
  const SymbolIndex::Aliases closest = index_.at_or_before(address);
  if (closest.empty()) return std::nullopt;
  const SymbolMatch found = match(closest);
  return address - found.symbol.start < found.symbol.size ? found : find(address);
}

OtherNames ElfSymbols::folded_into(uint64_t start) const {
  const SymbolIndex::Aliases aliases = index_.at_or_before(start);
  if (aliases.size() < 2 || aliases.front().start != start) return {};
  std::vector<FunctionSymbol> functions;
  const uint64_t size = stated_size(aliases);
  for (const SymbolEntry& entry : aliases) {
    const Candidate alias = candidate(entry);
    if (alias.symbol.type != STT_FUNC || size == 0 || entry.size != size) continue;
    functions.push_back({.name = alias.name(), .is_weak = alias.symbol.binding == STB_WEAK});
  }
  const Candidate shown = candidate(best_of(aliases));
  // An indirect function's symbol is an alias of the resolver that chooses its code.
  if (shown.symbol.type != STT_FUNC) return {};
  return folded_functions(shown.name(), functions);
}

std::vector<Symbol> ElfSymbols::all() const {
  std::vector<Symbol> symbols;
  for (SymbolIndex::Aliases aliases = index_.first(); !aliases.empty(); aliases = index_.after(aliases)) {
    const Symbol symbol = match(aliases).symbol;
    if (symbol.size != 0) symbols.push_back(symbol);
  }
  return symbols;
}

std::optional<uint64_t> ElfSymbols::address_of(std::string_view name) const {
  for (const ElfSymbolTable& table : tables_) {
    // Search backwards: callers ask for global symbols, which ELF puts after the local ones.
    for (size_t index = table.size(); index-- > 0;) {
      const ElfSymbol symbol = table[index];
      if (symbol.section_index != SHN_UNDEF && table.name(symbol) == name) return symbol.value;
    }
  }
  return std::nullopt;
}

}  // namespace scorch::symbols
