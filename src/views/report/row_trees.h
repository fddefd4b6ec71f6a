#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "base/hash_map.h"
#include "model/analysis/code_owners.h"
#include "views/report/report.h"

namespace scorch::report {

/// Prints the call trees under one table's rows, from the top row down. It remembers how much of each function it
/// has shown, and does not repeat that.
class RowTreePrinter {
 public:
  /// The table was built with `trees`. All the arguments must outlive this.
  RowTreePrinter(Output& output, const profile::Profile& profile, const analysis::Breakdown& breakdown,
                 const ReportView& view, const TextStyle& style);

  /// `rows` are the table's own, from the one whose tree is wanted to the last. Prints nothing where a tree would only
  /// repeat the row or an earlier tree.
  void print(std::span<const analysis::Row> rows);

  /// What the trees are, for the table's heading.
  std::string legend() const;

 private:
  /// A line that is still to come: a node, or with `node` at the root, the sum of what was pruned.
  struct Pending {
    enum class Place : uint8_t { chain, branch, last_branch };

    analysis::NodeId node = analysis::NodeId::root;
    profile::Weight weight;
    profile::Weight parent_weight;
    Place place = Place::chain;
    /// The length of `rails_` for it.
    size_t indent = 0;
  };
  /// A function in one group of samples: what the row's other keys read, and the function.
  using Subtree = std::tuple<profile::ThreadId, int32_t, Nanoseconds, CpuLevel, records::StackEnd,
                             profile::AttributeSetId, profile::FunctionId>;

  Subtree subtree(const analysis::Row& row, profile::FunctionId function) const;
  bool needs_tree(const analysis::Row& row) const;
  analysis::CallTree take_tree(std::span<const analysis::Row> rows);
  /// Whether an earlier row's tree can stand in for this node's callees.
  bool was_shown(const analysis::Row& row, const analysis::CallNode& node) const;
  /// Called after a whole tree, since recursion meets a function again in its own tree with more to show.
  void note_shown(const analysis::Row& row, const analysis::CallTree& tree);
  void queue_children(const analysis::CallTree& tree, analysis::NodeId parent);
  void print_chains(const analysis::CallTree& tree);
  bool is_a_row(const analysis::CallNode& node) const { return !node.inlined || has_inlined_rows_; }
  void print_next(const analysis::CallTree& tree, const analysis::Row& row);
  void print_line(const Pending& line, std::string_view name, std::string_view note);
  std::string value_text(const Pending& line) const;
  const std::string& name_of(profile::FunctionId function);

  Output& output_;
  const profile::Profile& profile_;
  const analysis::Breakdown& breakdown_;
  const ReportView& view_;
  const TextStyle& style_;
  analysis::RowTree kind_;
  analysis::Pruning pruning_;
  profile::Weight whole_;
  bool rows_are_functions_;
  bool has_inlined_rows_;
  /// Scripts read folded chains, so those stay whole.
  bool folds_;
  analysis::CodeOwners owners_;
  size_t value_width_;

  bool skips_repeats_ = false;
  /// The largest part of each that one node of an earlier tree has shown.
  HashMap<Subtree, profile::Weight> shown_;
  /// Whether the current tree only gathers a function whose parts stand in earlier trees.
  bool regroups_ = false;
  /// The current tree's nodes that were printed with their callees.
  std::vector<analysis::NodeId> expanded_;
  /// Trees that were grown ahead of their rows, by `Row::id`.
  HashMap<uint32_t, analysis::CallTree> grown_;
  std::vector<std::string> names_;
  std::vector<Pending> pending_;
  /// One character per open branching: '|' while it has more to come, else ' '.
  std::string rails_;
};

}  // namespace scorch::report
