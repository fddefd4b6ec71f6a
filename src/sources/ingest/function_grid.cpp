#include "sources/ingest/function_grid.h"

#include <algorithm>

namespace scorch::ingest {

void FunctionGrid::snap_leaves(std::span<CountedStack> samples) {
  if (!detail_.whole_functions) return;
  modules_.resize(workspace_.machine.modules().size());
  for (CountedStack& sample : samples) {
    const uint64_t offset = sample.leaf.offset;
    const ModuleBlocks& module = modules_[sample.leaf.module];
    if (offset >= module.size) continue;

    const uint64_t number = offset / block_size;
    if (number >= module.states.size() || module.states[number] < samples_worth_reading) {
      note_unread(sample.leaf);
      continue;
    }
    const uint8_t first = blocks_[module.states[number] - samples_worth_reading][offset % block_size / cell_size];
    // Without a branch, which would have to wait for the cell.
    const uint64_t is_whole = -uint64_t{first != mixed};
    sample.leaf.offset = offset - ((offset % block_size - first * cell_size) & is_whole);
  }
}

void FunctionGrid::note_unread(CodeAddress address) {
  ModuleBlocks& module = modules_[address.module];
  if (module.names == nullptr) open(address.module);
  if (address.offset >= module.size) return;

  const uint64_t number = address.offset / block_size;
  if (number >= module.states.size()) module.states.resize(number + 1);
  if (++module.states[number] < samples_worth_reading) return;
  module.states[number] += static_cast<uint32_t>(blocks_.size());
  blocks_.push_back(read_block(*module.names, {number * block_size, address.module}));
}

void FunctionGrid::open(ModuleId id) {
  ModuleBlocks& blocks = modules_[id];
  blocks.size = 0;
  const Module& module = workspace_.machine.modules()[id];
  // The kernel's names are not waited for: they load while samples are counted.
  if (!module.uses_file_offsets()) return;

  blocks.names = &workspace_.symbolizer.names_for(module);
  const bool lines_differ = (detail_.inlines || detail_.lines) && blocks.names->may_have_source();
  if (!lines_differ) blocks.size = blocks.names->searchable_size();
}

FunctionGrid::Block FunctionGrid::read_block(const symbols::ModuleNames& names, CodeAddress start) {
  Block block;
  block.fill(mixed);
  for (size_t first = 0; first < block.size();) {
    const uint64_t offset = start.offset + first * cell_size;
    const std::optional<symbols::Symbol> symbol = names.symbol_at({offset, start.module});
    const uint64_t length = symbol && symbol->same_until > offset ? symbol->same_until - offset : 0;
    const size_t whole_cells = std::min<uint64_t>(length / cell_size, block.size() - first);
    std::fill_n(block.begin() + first, whole_cells, static_cast<uint8_t>(first));
    first += whole_cells;
    if (whole_cells == 0 || length % cell_size != 0) ++first;
  }
  return block;
}

}  // namespace scorch::ingest
