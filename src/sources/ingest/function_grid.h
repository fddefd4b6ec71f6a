#pragma once

#include <array>
#include <vector>

#include "sources/ingest/counts.h"
#include "sources/ingest/workspace.h"

namespace scorch::ingest {

/// Moves a sampled address to one that stands for its function, for views that do not tell a function's instructions
/// apart. A compiler's profile has dozens of addresses for each function, so the tables of counts then fit in the
/// cache, and little is left to sort and to name.
///
/// Code is cut into blocks, and those into cells of 16 bytes. A cell that lies wholly in one function points to the
/// first such cell of its block. Addresses in other cells, and in blocks with few samples, stay as they are. Each
/// worker has its own.
class FunctionGrid {
 public:
  FunctionGrid(Workspace& workspace, const profile::Detail& detail) : workspace_(workspace), detail_(detail) {}

  /// Many at once, so that their cache misses overlap.
  void snap_leaves(std::span<CountedStack> samples);

 private:
  static constexpr uint64_t cell_size = 16;
  static constexpr uint64_t block_size = 2048;
  static constexpr uint8_t mixed = UINT8_MAX;
  /// Looking up a block's functions costs about as much as keeping this many addresses does.
  static constexpr uint32_t samples_worth_reading = 16;

  /// For each cell, the number of the first cell of its function, or `mixed`.
  using Block = std::array<uint8_t, block_size / cell_size>;

  struct ModuleBlocks {
    /// Null until the module has been looked at, and if its addresses are left alone.
    const symbols::ModuleNames* names = nullptr;
    /// Offsets from here on are left alone.
    uint64_t size = UINT64_MAX;
    /// A block's samples so far, up to `samples_worth_reading`; then that plus its position in `blocks_`.
    std::vector<uint32_t> states;
  };

  void note_unread(CodeAddress address);
  void open(ModuleId id);
  static Block read_block(const symbols::ModuleNames& names, CodeAddress start);

  Workspace& workspace_;
  profile::Detail detail_;
  IdVector<ModuleId, ModuleBlocks> modules_;
  std::vector<Block> blocks_;
};

}  // namespace scorch::ingest
