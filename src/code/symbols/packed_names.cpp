#include "code/symbols/packed_names.h"

#include <algorithm>

#include "code/symbols/packed_variables.h"

namespace scorch::symbols {

PackedNames::PackedNames(const PackedReader& reader, const PackedModule& module, PackedAddresses addresses, Files files)
    : reader_(reader), module_(module), addresses_(std::move(addresses)), open_files_(std::move(files)) {}

const ModuleNames* PackedNames::files() const {
  return files_.get([this] { return module_.kind == ModuleKind::jit ? nullptr : &open_files_(); });
}

std::vector<PackedNames::Row>::const_iterator PackedNames::lower_row(uint64_t offset, uint32_t generation) const {
  return std::partition_point(addresses_.rows.begin(), addresses_.rows.end(), [&](const Row& row) {
    return row.offset < offset || (row.offset == offset && row.generation < generation);
  });
}

const PackedNames::Row* PackedNames::row_at(const CodeAddress& address) const {
  const auto row = lower_row(address.offset, address.generation);
  const bool found =
      row != addresses_.rows.end() && row->offset == address.offset && row->generation == address.generation;
  return found ? &*row : nullptr;
}

const PackedNames::Row* PackedNames::row_around(const CodeAddress& address) const {
  const auto spans_it = [&](const Row& row) {
    const auto symbol = symbol_of(&row);
    return symbol && row.generation == address.generation && address.offset - symbol->start < symbol->size;
  };
  const auto above = lower_row(address.offset, address.generation);
  if (above != addresses_.rows.begin() && spans_it(*std::prev(above))) return &*std::prev(above);
  return above != addresses_.rows.end() && spans_it(*above) ? &*above : nullptr;
}

std::optional<Symbol> PackedNames::symbol_of(const Row* row) const {
  if (row == nullptr || row->symbol == not_packed) return std::nullopt;
  return addresses_.symbols[row->symbol];
}

std::optional<Symbol> PackedNames::symbol_at(const CodeAddress& address) const {
  const Row* row = row_at(address);
  const std::optional<Symbol> packed = symbol_of(row != nullptr ? row : row_around(address));
  // Files can add only what was missing when it was packed.
  const bool is_final = (packed && !packed->name.empty()) || (row != nullptr && module_.problem.empty());
  if (is_final || files() == nullptr) return packed;
  const std::optional<Symbol> found = files()->symbol_at(address);
  return found && (!packed || !found->name.empty()) ? found : packed;
}

void PackedNames::append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const {
  const Row* row = module_.has_lines() ? row_at(address) : nullptr;
  const auto decode = [this] { return reader_.frames(module_, addresses_.rows.size()); };
  const std::optional<PackedFrames>* packed = row != nullptr ? &frames_.get(decode) : nullptr;
  if (packed == nullptr || !packed->has_value()) {
    if (files() != nullptr) files()->append_source(address, frames);
    return;
  }
  const PackedFrames& tree = **packed;
  const auto position = static_cast<size_t>(row - addresses_.rows.data());
  for (uint32_t node = tree.innermost[position]; node != not_packed; node = tree.nodes[node].caller) {
    const packed::Frame& frame = tree.nodes[node].frame;
    frames.push_back(
        {.function = reader_.string(frame.function), .file = reader_.string(frame.file), .line = frame.line});
  }
}

LinkAddress PackedNames::link_address(const CodeAddress& address) const {
  const Row* row = row_at(address);
  if (row == nullptr) row = row_around(address);
  const LinkAddress unknown{address.offset};
  const LinkAddress packed =
      row != nullptr ? LinkAddress{raw(row->link_address) - row->offset + address.offset} : unknown;
  // A link address equal to the offset is also what gets packed when the binary was missing. So in that case ask the
  // files.
  return packed != unknown || files() == nullptr ? packed : files()->link_address(address);
}

Timestamp PackedNames::generation_start(uint32_t generation) const {
  const auto& starts = addresses_.generation_starts;
  const auto found = std::lower_bound(starts.begin(), starts.end(), std::pair(generation, Timestamp{0}));
  return found != starts.end() && found->first == generation ? found->second : 0;
}

uint32_t PackedNames::generation_at(RuntimeAddress address, Timestamp time) const {
  uint32_t generation = 0;
  for (auto row = lower_row(raw(address), 1); row != addresses_.rows.end() && row->offset == raw(address); ++row) {
    if (generation_start(row->generation) <= time) generation = row->generation;
  }
  return generation;
}

OtherNames PackedNames::other_names(const CodeAddress& address) const {
  const Row* row = row_at(address);
  if (row == nullptr) row = row_around(address);
  const std::optional<Symbol> packed = symbol_of(row);
  if (!packed || packed->name.empty()) {
    const bool is_final = row != nullptr && module_.problem.empty();
    return is_final || files() == nullptr ? OtherNames() : files()->other_names(address);
  }
  const auto position = static_cast<uint64_t>(row - addresses_.rows.data());
  const auto& changes = addresses_.other_names;
  const auto later = std::ranges::upper_bound(changes, position, {}, &std::pair<uint64_t, OtherNames>::first);
  return later == changes.begin() ? OtherNames() : std::prev(later)->second;
}

std::string PackedNames::problem() const {
  if (module_.problem.empty() || (files() != nullptr && files()->problem().empty())) return {};
  return std::string(module_.problem);
}

std::string PackedNames::source_problem() const {
  const std::optional<PackedFrames>* decoded = frames_.if_made();
  if (decoded != nullptr) {
    return *decoded ? std::string(module_.source_problem) : "the lines that the recording carries for it are damaged.";
  }
  const ModuleNames* const* opened = files_.if_made();
  if (opened == nullptr || *opened == nullptr) return "";
  const bool is_still_missing = !module_.source_problem.empty() && !(*opened)->may_have_source();
  return is_still_missing ? std::string(module_.source_problem) : (*opened)->source_problem();
}

std::optional<Symbol> PackedNames::data_symbol_at(const CodeAddress& address) const {
  if (const Row* row = row_around({address.offset, address.module, variable_generation})) return symbol_of(row);
  return files() != nullptr ? files()->data_symbol_at(address) : std::nullopt;
}

std::vector<Symbol> PackedNames::all_symbols() const {
  std::vector<Symbol> symbols;
  for (const Row& row : addresses_.rows) {
    if (row.symbol != not_packed && row.generation != variable_generation)
      symbols.push_back(addresses_.symbols[row.symbol]);
  }
  if (files() != nullptr) {
    const std::vector<Symbol> from_files = files()->all_symbols();
    symbols.insert(symbols.end(), from_files.begin(), from_files.end());
  }
  std::erase_if(symbols, [](const Symbol& symbol) { return symbol.name.empty(); });
  std::ranges::stable_sort(symbols, {}, &Symbol::start);
  const auto same_start = [](const Symbol& one, const Symbol& other) { return one.start == other.start; };
  symbols.erase(std::unique(symbols.begin(), symbols.end(), same_start), symbols.end());
  return symbols;
}

}  // namespace scorch::symbols
