#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/analysis/call_tree.h"
#include "model/analysis/code_owners.h"
#include "model/analysis/keys.h"
#include "model/analysis/selection.h"

namespace scorch::analysis {

struct Row {
  Weight self;
  /// With `BreakdownOptions::children`, of the samples that have the row anywhere in their stack, each counted once.
  /// Otherwise the same as `self`.
  Weight total;
  /// `level` is always set: without that key, it is the level at which the row's code ran.
  KeyValues values;
  /// Names the row inside its breakdown, and is below `Breakdown::id_count`.
  uint32_t id = 0;
};

struct BreakdownOptions {
  Selection selection;
  Keys keys;
  bool children = false;
  /// Keeps what `Breakdown::tree` needs.
  bool trees = false;
  /// Functions of one name are one row. Otherwise, as in perf, those of different binaries stay apart.
  bool merge_names = false;
  /// Keeps what `Breakdown::for_each_entry` needs.
  bool entry_rows = false;
};

enum class RowTree : uint8_t {
  /// From the row's code out to its callers.
  callers,
  /// From the row's code in to what it calls. It needs `BreakdownOptions::children`.
  callees,
  /// From the outermost frames in to the row's own samples.
  paths,
};

/// One event's samples, grouped by keys. The profile must outlive it. Used by one thread.
class Breakdown {
 public:
  Breakdown(const profile::Profile& profile, BreakdownOptions options);
  Breakdown(Breakdown&& other) noexcept;
  Breakdown& operator=(Breakdown&& other) noexcept;
  ~Breakdown();

  const BreakdownOptions& options() const;
  /// Of the selected samples.
  const Weight& total() const;
  /// Heaviest first by `total`, then callers before their callees, then by content.
  const std::vector<Row>& rows() const;

  /// Heaviest first. The root weighs the row's `total` (`self` for paths). For callers and callees, the root's
  /// children are the row's own frames: in a table by symbol, mostly just that function.
  CallTree tree(const Row& row, RowTree kind, const Pruning& pruning = {}) const;
  /// The same for several rows, on the profile's workers.
  std::vector<CallTree> trees(std::span<const Row* const> rows, RowTree kind, const Pruning& pruning) const;
  /// Of all selected samples, heaviest first, with the frames of one name as one node. A breakdown that keeps trees
  /// gives it at little cost.
  CallTree tree_by_names(double least_share) const;

  /// Those of the profile, found once for all the parts of a report.
  const CodeOwners& owners() const;

  size_t id_count() const;
  /// Calls `visit(index into Profile::entries, Row::id)` for each selected entry and the row whose own sample it is.
  template <class Visit>
  void for_each_entry(Visit&& visit) const {
    const std::span<const uint32_t> rows = row_of_entry();
    for (size_t index = 0; index < rows.size(); ++index) {
      if (rows[index] != no_row) visit(index, rows[index]);
    }
  }

 private:
  static constexpr uint32_t no_row = UINT32_MAX;
  std::span<const uint32_t> row_of_entry() const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::analysis
