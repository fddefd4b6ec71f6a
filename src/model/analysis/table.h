#pragma once

#include <memory>
#include <vector>

#include "model/analysis/call_tree.h"
#include "model/analysis/keys.h"
#include "model/analysis/selection.h"

namespace scorch::analysis {

struct Row {
  Weight self;
  /// With `TableOptions::children`, of the samples that have the row anywhere in their stack, each counted once.
  /// Otherwise the same as `self`.
  Weight total;
  /// `level` is always set: without that key, it is the level at which the row's code ran.
  KeyValues values;
  /// Names the row inside its table.
  uint32_t id = 0;
};

struct TableOptions {
  Selection selection;
  Keys keys;
  bool children = false;
  /// Keeps what `Table::tree` needs.
  bool trees = false;
  /// Functions of one name are one row. Otherwise, as in perf, those of different binaries stay apart.
  bool merge_names = false;
};

enum class RowTree : uint8_t {
  /// From the row's code out to its callers.
  callers,
  /// From the row's code in to what it calls. It needs `TableOptions::children`.
  callees,
  /// From the outermost frames in to the row's own samples.
  paths,
};

/// One event's samples, grouped by keys. The profile must outlive it. Used by one thread.
class Table {
 public:
  Table(const profile::Profile& profile, TableOptions options);
  Table(Table&& other) noexcept;
  Table& operator=(Table&& other) noexcept;
  ~Table();

  const TableOptions& options() const;
  /// Of the selected samples.
  const Weight& total() const;
  /// Heaviest first by `total`, then callers before their callees, then by content.
  const std::vector<Row>& rows() const;

  /// Heaviest first. The root weighs the row's `total` (`self` for paths). For callers and callees, the root's
  /// children are the row's own frames: in a table by symbol, mostly just that function.
  CallTree tree(const Row& row, RowTree kind, const Pruning& pruning = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::analysis
