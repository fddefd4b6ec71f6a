// Reads what `pack_names` wrote. The bytes are not trusted, and must outlive all that comes from them.
#pragma once

#include <optional>
#include <vector>

#include "code/symbols/packed_format.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// A module whose columns are not decoded yet.
struct PackedModule {
  ModuleKind kind = ModuleKind::unknown;
  std::string_view path;
  BuildId build_id;
  Inode inode;
  Pid jit_pid = -1;
  Timestamp process_start = 0;
  RuntimeAddress anchor_address{};
  std::string_view problem;
  std::string_view source_problem;
  std::array<Bytes, packed::column_count> columns;

  bool has_lines() const { return !columns[packed::frame_counts].empty(); }
  /// Whether it holds a value that this version does not know. Its names are then not used.
  bool needs_newer_scorch() const;
};

inline constexpr uint32_t not_packed = UINT32_MAX;

struct PackedAddresses {
  struct Row {
    uint64_t offset = 0;
    LinkAddress link_address{};
    uint32_t generation = 0;
    /// A position in `symbols`, or `not_packed`.
    uint32_t symbol = not_packed;
  };

  /// In order of offset, then generation.
  std::vector<Row> rows;
  std::vector<Symbol> symbols;
  /// In order of generation.
  std::vector<std::pair<uint32_t, Timestamp>> generation_starts;
  /// In order of row. Each holds from that position in `rows` up to the next.
  std::vector<std::pair<uint64_t, OtherNames>> other_names;
};

/// Inlined frames as a tree, in which neighbouring addresses share their outer frames.
struct PackedFrames {
  struct Node {
    packed::Frame frame;
    uint32_t caller = not_packed;
  };

  std::vector<Node> nodes;
  /// For each row, a position in `nodes`, or `not_packed`.
  std::vector<uint32_t> innermost;
};

/// Any thread may call it.
class PackedReader {
 public:
  PackedReader() = default;
  /// Reads only the strings' sizes and the list of modules.
  static Result<PackedReader> open(Bytes bytes);

  const std::vector<PackedModule>& modules() const { return modules_; }
  /// Matches by path, build id and so on, because a `ModuleId` differs between runs. Null if it was not packed.
  const PackedModule* find(const Module& module) const;
  std::string_view string(uint32_t number) const { return strings_[number]; }

  /// Both return nothing if the columns cannot be decoded.
  std::optional<PackedAddresses> addresses(const PackedModule& module) const;
  std::optional<PackedFrames> frames(const PackedModule& module, size_t row_count) const;

 private:
  std::vector<std::string_view> strings_;
  /// In order of path.
  std::vector<PackedModule> modules_;
};

}  // namespace scorch::symbols
