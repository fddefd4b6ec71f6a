#include "code/symbols/packed_reader.h"

#include <algorithm>
#include <tuple>

namespace scorch::symbols {
namespace {

bool was_read_exactly(const ByteCursor& cursor) {
  return cursor.ok() && cursor.at_end();
}

std::optional<PackedModule> read_packed_module(ByteCursor& list) {
  PackedModule module;
  const uint64_t column_count = list.uleb128();
  // A later release may add columns, and fields to the identity.
  for (uint64_t index = 0; index < column_count && list.ok(); ++index) {
    const Bytes column = list.counted_bytes();
    if (index < module.columns.size()) module.columns[index] = column;
  }
  ByteCursor cursor(module.columns[packed::identity]);
  module.kind = static_cast<ModuleKind>(cursor.u8());
  module.path = as_text(cursor.counted_bytes());
  module.build_id = BuildId(cursor.counted_bytes());
  module.inode.major = static_cast<uint32_t>(cursor.uleb128());
  module.inode.minor = static_cast<uint32_t>(cursor.uleb128());
  module.inode.number = cursor.uleb128();
  module.inode.generation = cursor.uleb128();
  module.jit_pid = static_cast<Pid>(cursor.sleb128());
  module.process_start = cursor.uleb128();
  module.anchor_address = RuntimeAddress{cursor.uleb128()};
  module.problem = as_text(cursor.counted_bytes());
  module.source_problem = as_text(cursor.counted_bytes());
  return list.ok() && cursor.ok() ? std::optional(module) : std::nullopt;
}

/// Follows the writer's numbering of strings through some columns.
class StringReferences {
 public:
  StringReferences(uint64_t first_unused, size_t string_count) : unused_(first_unused), count_(string_count) {}

  uint32_t read(ByteCursor& cursor, uint32_t expected) {
    const uint64_t code = cursor.uleb128();
    if (code == packed::as_expected) return expected;
    const uint64_t number = code == packed::first_unused ? unused_++ : code - packed::by_number;
    if (number < count_) return static_cast<uint32_t>(number);
    cursor.fail();
    return 0;
  }

 private:
  uint64_t unused_;
  size_t count_;
};

/// Fills in all but the symbols.
bool read_packed_rows(const PackedModule& module, PackedAddresses& addresses) {
  ByteCursor offsets(module.columns[packed::offsets]);
  ByteCursor generations(module.columns[packed::generations]);
  ByteCursor biases(module.columns[packed::link_biases]);
  uint64_t bias = 0;
  Timestamp generation_start = 0;
  PackedAddresses::Row row;
  addresses.rows.reserve(module.columns[packed::symbol_steps].size());
  while (!offsets.at_end() && generations.ok()) {
    const auto previous = std::pair(row.offset, row.generation);
    row.offset += offsets.uleb128();
    row.generation = static_cast<uint32_t>(generations.uleb128());
    if (!addresses.rows.empty() && std::pair(row.offset, row.generation) <= previous) return false;
    if (row.generation != 0) {
      generation_start += static_cast<uint64_t>(generations.sleb128());
      addresses.generation_starts.emplace_back(row.generation, generation_start);
    }
    bias += static_cast<uint64_t>(biases.sleb128());
    row.link_address = LinkAddress{row.offset + bias};
    addresses.rows.push_back(row);
  }
  std::ranges::sort(addresses.generation_starts);
  return was_read_exactly(offsets) && was_read_exactly(generations) && was_read_exactly(biases);
}

bool read_packed_other_names(const PackedModule& module, PackedAddresses& addresses) {
  ByteCursor cursor(module.columns[packed::other_names]);
  for (uint64_t rows = 0; !cursor.at_end();) {
    const uint64_t step = cursor.uleb128();
    if (step == 0 || step > addresses.rows.size() - rows) return false;
    rows += step;
    OtherNames others{.count = cursor.uleb128()};
    while (others.first.size() < std::min<uint64_t>(others.count, OtherNames::most_listed)) {
      others.first.push_back(as_text(cursor.counted_bytes()));
    }
    addresses.other_names.emplace_back(rows - 1, std::move(others));
  }
  return cursor.ok();
}

}  // namespace

bool PackedModule::needs_newer_scorch() const {
  const auto is_unknown_step = [](uint8_t step) { return step > raw(packed::SymbolStep::next); };
  return !known_module_kind(raw(kind)) || std::ranges::any_of(columns[packed::symbol_steps], is_unknown_step);
}

Result<PackedReader> PackedReader::open(Bytes bytes) {
  ByteCursor cursor(bytes);
  if (as_text(cursor.bytes(packed::magic.size())) != packed::magic) return fail("are damaged");
  if (const uint64_t version = cursor.uleb128(); cursor.ok() && version != packed::version) {
    return fail("are of version {}, which needs a newer scorch", version);
  }
  ByteCursor sizes(cursor.counted_bytes());
  ByteCursor text(cursor.counted_bytes());
  ByteCursor list(cursor.counted_bytes());
  if (!cursor.ok()) return fail("are cut short");

  PackedReader reader;
  reader.strings_.emplace_back();
  while (!sizes.at_end() && text.ok()) {
    const uint64_t size = sizes.uleb128();
    if (size == 0) text.fail();
    reader.strings_.push_back(as_text(text.bytes(size)));
  }
  if (!sizes.ok() || !was_read_exactly(text)) return fail("are damaged");
  while (!list.at_end()) {
    const auto module = read_packed_module(list);
    if (!module) return fail("are damaged");
    reader.modules_.push_back(*module);
  }
  std::ranges::stable_sort(reader.modules_, {}, &PackedModule::path);
  return reader;
}

const PackedModule* PackedReader::find(const Module& module) const {
  const PackedModule* by_inode = nullptr;
  size_t inode_matches = 0;
  const std::string_view path = module.path;
  for (auto next = std::ranges::lower_bound(modules_, path, {}, &PackedModule::path);
       next != modules_.end() && next->path == path; ++next) {
    if (next->kind != module.kind || next->anchor_address != module.anchor_address) continue;
    const bool same_process = next->jit_pid == module.pid && next->process_start == module.process_start;
    if (module.kind == ModuleKind::jit && !same_process) continue;
    if (!next->build_id.empty() && !module.build_id.empty()) {
      if (next->build_id.matches(module.build_id)) return &*next;
    } else if (next->inode == module.inode) {
      if (next->build_id.empty() && module.build_id.empty()) return &*next;
      by_inode = &*next;
      ++inode_matches;
    }
  }
  // Only one side knows the build id.
  return inode_matches == 1 ? by_inode : nullptr;
}

std::optional<PackedAddresses> PackedReader::addresses(const PackedModule& module) const {
  PackedAddresses addresses;
  if (!read_packed_rows(module, addresses) || !read_packed_other_names(module, addresses)) return std::nullopt;

  ByteCursor steps(module.columns[packed::symbol_steps]);
  ByteCursor bounds(module.columns[packed::symbol_bounds]);
  ByteCursor names(module.columns[packed::symbol_names]);
  StringReferences references(names.uleb128(), strings_.size());
  for (PackedAddresses::Row& row : addresses.rows) {
    const auto step = static_cast<packed::SymbolStep>(steps.u8());
    if (step == packed::SymbolStep::none) continue;
    if (step == packed::SymbolStep::next) {
      Symbol& symbol = addresses.symbols.emplace_back();
      symbol.start = row.offset - bounds.uleb128();
      symbol.size = bounds.uleb128();
      symbol.name = strings_[references.read(names, 0)];
    } else if (step != packed::SymbolStep::same || addresses.symbols.empty()) {
      return std::nullopt;
    }
    row.symbol = static_cast<uint32_t>(addresses.symbols.size() - 1);
  }
  if (!was_read_exactly(steps) || !was_read_exactly(bounds) || !was_read_exactly(names)) return std::nullopt;

  ByteCursor units(module.columns[packed::symbol_units]);
  if (units.at_end()) return addresses;
  StringReferences unit_references(units.uleb128(), strings_.size());
  uint32_t unit = 0;
  for (Symbol& symbol : addresses.symbols) {
    unit = unit_references.read(units, unit);
    symbol.unit = strings_[unit];
  }
  if (!was_read_exactly(units)) return std::nullopt;
  return addresses;
}

std::optional<PackedFrames> PackedReader::frames(const PackedModule& module, size_t row_count) const {
  ByteCursor counts(module.columns[packed::frame_counts]);
  ByteCursor functions(module.columns[packed::frame_functions]);
  ByteCursor files(module.columns[packed::frame_files]);
  ByteCursor lines(module.columns[packed::frame_lines]);
  StringReferences references(functions.uleb128(), strings_.size());

  PackedFrames frames;
  std::vector<uint32_t> chain;
  std::vector<packed::Frame> last_at_depth;
  for (size_t row = 0; row < row_count; ++row) {
    const uint64_t kept = counts.uleb128();
    const uint64_t added = counts.uleb128();
    if (kept > chain.size() || added > packed::deepest_inlining - kept || added > lines.remaining())
      return std::nullopt;
    chain.resize(kept);
    last_at_depth.resize(std::max<size_t>(last_at_depth.size(), kept + added));
    while (chain.size() < kept + added) {
      packed::Frame& frame = last_at_depth[chain.size()];
      frame.function = references.read(functions, frame.function);
      frame.file = references.read(files, frame.file);
      frame.line += static_cast<uint32_t>(lines.sleb128());
      frames.nodes.push_back({.frame = frame, .caller = chain.empty() ? not_packed : chain.back()});
      chain.push_back(static_cast<uint32_t>(frames.nodes.size() - 1));
    }
    frames.innermost.push_back(chain.empty() ? not_packed : chain.back());
  }
  const bool whole =
      was_read_exactly(counts) && was_read_exactly(functions) && was_read_exactly(files) && was_read_exactly(lines);
  return whole ? std::optional(std::move(frames)) : std::nullopt;
}

}  // namespace scorch::symbols
