#include "views/report/row_trees.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/analysis/library_folding.h"
#include "views/report/function_label.h"

namespace scorch::report {
namespace {

using analysis::CallNode;
using analysis::CallTree;
using analysis::NodeId;
using analysis::RowTree;

constexpr size_t tree_margin = 12;
constexpr size_t rail_width = 3;
constexpr size_t least_name_width = 24;

/// perf's 0.5%, or more in a profile so small that such a branch would be a sample or two of noise.
double default_least_share(const profile::Weight& whole) {
  constexpr double least_samples = 5;
  return std::clamp(least_samples / static_cast<double>(std::max<uint64_t>(whole.samples, 1)), 0.005, 0.02);
}

RowTree tree_kind(const analysis::Breakdown& breakdown, const TreeView& view) {
  const bool children = breakdown.options().children;
  const auto usual = children ? TreeView::Order::caller_first : TreeView::Order::callee_first;
  if (view.order.value_or(usual) == TreeView::Order::callee_first) return RowTree::callers;
  return children ? RowTree::callees : RowTree::paths;
}

size_t value_width(TreeView::Value value, const profile::Weight& whole) {
  if (value == TreeView::Value::period) return std::to_string(whole.period).size();
  return value == TreeView::Value::samples ? std::to_string(whole.samples).size() : std::string_view("100.00%").size();
}

/// Whether `node` does nothing but call itself again.
bool only_recurses(const CallTree& tree, const CallNode& node) {
  if (node.child_count != 1) return false;
  const CallNode& child = tree.nodes[node.first_child];
  return child.function == node.function && child.inlined == node.inlined && child.total == node.total;
}

}  // namespace

RowTreePrinter::RowTreePrinter(Output& output, const profile::Profile& profile, const analysis::Breakdown& breakdown,
                               const ReportView& view, const TextStyle& style)
    : output_(output),
      profile_(profile),
      breakdown_(breakdown),
      view_(view),
      style_(style),
      kind_(tree_kind(breakdown, view.trees)),
      whole_(view.whole(profile.events[breakdown.options().selection.event])),
      rows_are_functions_(has_aspect(view.keys, analysis::Aspect::function) && !has_source_key(view.keys)),
      has_inlined_rows_(has_inlined_rows(view.keys)),
      folds_(view.folds && view.trees.layout != TreeView::Layout::folded),
      owners_(folds_ ? breakdown.owners() : analysis::CodeOwners()),
      value_width_(value_width(view.trees.value, whole_)),
      names_(profile.functions.size()) {
  const double usual_share = view.least_percent > 0 ? view.least_percent / 100 : default_least_share(whole_);
  pruning_ = {view.trees.least_percent ? *view.trees.least_percent / 100 : usual_share, whole_};
  skips_repeats_ = kind_ == RowTree::callees && rows_are_functions_ && view.trees.most_lines == 0 &&
                   view.trees.layout == TreeView::Layout::graph;
}

std::string RowTreePrinter::legend() const {
  std::string_view content = skips_repeats_ ? "what it calls, unless an earlier tree shows that" : "what it calls";
  if (kind_ == RowTree::callers) content = "its callers";
  if (kind_ == RowTree::paths) content = "the calls that lead to it";
  return fmt::format("Under each row: {}, down to {:.3g}%.", content, 100 * pruning_.least_share);
}

RowTreePrinter::Subtree RowTreePrinter::subtree(const analysis::Row& row, profile::FunctionId function) const {
  const CpuLevel level = has_aspect(view_.keys, analysis::Aspect::level) ? row.values.level : CpuLevel::unknown;
  return {row.values.thread,    row.values.cpu,        row.values.time, level,
          row.values.stack_end, row.values.attributes, function};
}

bool RowTreePrinter::was_shown(const analysis::Row& row, const CallNode& node) const {
  const auto found = shown_.find(subtree(row, node.function));
  if (!is_a_row(node) || found == shown_.end()) return false;
  // A tree that starts at a root is the only view of its paths, so it leaves out only what stood there with this cost.
  return regroups_ ? !analysis::heavier(node.total, found->second) : node.total == found->second;
}

void RowTreePrinter::note_shown(const analysis::Row& row, const CallTree& tree) {
  for (const NodeId id : std::exchange(expanded_, {})) {
    const CallNode& node = tree.nodes[id];
    if (!skips_repeats_ || !is_a_row(node)) continue;
    profile::Weight& largest = shown_[subtree(row, node.function)];
    if (analysis::heavier(node.total, largest)) largest = node.total;
  }
}

bool RowTreePrinter::needs_tree(const analysis::Row& row) const {
  if (analysis::share(row.total, whole_) < pruning_.least_share) return false;
  const auto earlier = shown_.find(subtree(row, row.values.symbol));
  return earlier == shown_.end() || earlier->second != row.total;
}

/// The tree of the first row. While one worker grows it, the others grow those of the rows that come next.
CallTree RowTreePrinter::take_tree(std::span<const analysis::Row> rows) {
  if (!grown_.contains(rows.front().id)) {
    constexpr size_t most_rows_ahead = 64;
    std::vector<const analysis::Row*> wanted;
    for (const analysis::Row& row : rows.first(std::min(rows.size(), most_rows_ahead))) {
      if (wanted.size() < profile_.worker_count && needs_tree(row)) wanted.push_back(&row);
    }
    std::vector<CallTree> trees = breakdown_.trees(wanted, kind_, pruning_);
    grown_.clear();
    for (size_t index = 0; index < wanted.size(); ++index) {
      grown_[wanted[index]->id] = std::move(trees[index]);
    }
  }
  return std::move(grown_[rows.front().id]);
}

void RowTreePrinter::print(std::span<const analysis::Row> rows) {
  const analysis::Row& row = rows.front();
  if (!needs_tree(row)) return;
  regroups_ = shown_.contains(subtree(row, row.values.symbol));

  CallTree tree = take_tree(rows);
  if (folds_) tree = analysis::fold_library_frames(tree, owners_, kind_ == RowTree::callers);
  if (view_.trees.layout != TreeView::Layout::graph) return print_chains(tree);
  NodeId top = NodeId::root;
  if (rows_are_functions_ && tree.root().child_count == 1) {
    const CallNode& first = tree.nodes[tree.root().first_child];
    const bool is_the_row = first.function == row.values.symbol && is_a_row(first) && first.total == tree.root().total;
    if (is_the_row) top = tree.root().first_child;
  }
  // An earlier tree has folded this row away, so it shows the callees without a mark for this one.
  const bool was_folded = folds_ && skips_repeats_ && owners_[row.values.symbol] == analysis::Owner::library;
  bool has_news = false;
  for (uint32_t index = 0; index < tree.nodes[top].child_count; ++index) {
    has_news |= !was_folded || !was_shown(row, tree.nodes[tree.nodes[top].child(index)]);
  }
  if (!has_news) return;

  rails_.clear();
  if (top != NodeId::root) expanded_.push_back(top);
  queue_children(tree, top);
  for (uint32_t lines = 0; !pending_.empty(); ++lines) {
    if (lines == view_.trees.most_lines && lines > 0) {
      pending_.clear();
      output_.print("{:{}}...\n", "", tree_margin);
    } else {
      print_next(tree, row);
    }
  }
  output_.put('\n');
  note_shown(row, tree);
}

void RowTreePrinter::print_chains(const CallTree& tree) {
  std::vector<std::pair<profile::Weight, std::string>> chains;
  const bool is_folded = view_.trees.layout == TreeView::Layout::folded;
  const std::string next_line = '\n' + std::string(tree_margin + rail_width, ' ');
  std::vector<std::string> names;
  tree.walk([&](NodeId id, uint32_t depth) {
    const CallNode& node = tree.nodes[id];
    names.resize(depth);
    names.push_back(name_of(node.function));
    if (is_folded) std::ranges::replace(names.back(), ';', ':');
    const profile::Weight weight = node.child_count == 0 ? node.total : node.self;
    if (weight.samples == 0 || analysis::share(weight, whole_) < pruning_.least_share) return;
    chains.emplace_back(weight, fmt::format("{}", fmt::join(names, is_folded ? ";" : next_line)));
  });
  std::ranges::stable_sort(chains, analysis::heavier, [](const auto& chain) { return chain.first; });
  if (view_.trees.most_lines > 0) chains.resize(std::min<size_t>(chains.size(), view_.trees.most_lines));
  for (const auto& [weight, frames] : chains) {
    const std::string value = value_text({.weight = weight, .parent_weight = tree.root().total});
    if (is_folded) {
      output_.print("{} {}\n", value, frames);
    } else {
      output_.print("{:{}}{}{}{}\n\n", "", tree_margin, value, next_line, frames);
    }
  }
}

void RowTreePrinter::queue_children(const CallTree& tree, NodeId parent) {
  const CallNode& node = tree.nodes[parent];
  if (node.child_count == 0) return;
  profile::Weight shown = node.self;
  for (uint32_t index = 0; index < node.child_count; ++index) {
    shown += tree.nodes[node.child(index)].total;
  }
  const profile::Weight pruned{node.total.samples - shown.samples, node.total.period - shown.period};
  const bool with_pruned = pruned.samples > 0 && analysis::share(pruned, whole_) >= pruning_.least_share;

  auto place = node.child_count == 1 && !with_pruned ? Pending::Place::chain : Pending::Place::last_branch;
  const auto queue = [&](NodeId id, const profile::Weight& weight) {
    pending_.push_back({id, weight, node.total, place, rails_.size()});
    place = Pending::Place::branch;
  };
  if (with_pruned) queue(NodeId::root, pruned);
  for (uint32_t index = node.child_count; index-- > 0;) {
    queue(node.child(index), tree.nodes[node.child(index)].total);
  }
}

void RowTreePrinter::print_next(const CallTree& tree, const analysis::Row& row) {
  const Pending line = pending_.back();
  pending_.pop_back();
  rails_.resize(line.indent);
  if (line.node == NodeId::root) return print_line(line, "", "(smaller branches)");

  const CallNode& node = tree.nodes[line.node];
  NodeId last = line.node;
  uint32_t repeats = 1;
  for (; only_recurses(tree, tree.nodes[last]); ++repeats) {
    last = tree.nodes[last].first_child;
  }
  std::string note = node.inlined ? " (inlined)" : "";
  if (repeats > 1) note += fmt::format(" ({} deep)", repeats);

  const bool shown_before = tree.nodes[last].child_count > 0 && was_shown(row, node);
  if (!shown_before) expanded_.push_back(line.node);
  if (shown_before) note += " (see above)";

  print_line(line, name_of(node.function), note);
  if (line.place != Pending::Place::chain) rails_ += line.place == Pending::Place::branch ? '|' : ' ';
  if (!shown_before) queue_children(tree, last);
}

void RowTreePrinter::print_line(const Pending& line, std::string_view name, std::string_view note) {
  std::string lead(tree_margin, ' ');
  for (const char rail : rails_) {
    lead += rail == ' ' ? "   " : (style_.unicode ? "│  " : "|  ");
  }
  const bool branches = line.place != Pending::Place::chain;
  if (line.place == Pending::Place::branch) lead += style_.unicode ? "├─ " : "|- ";
  if (line.place == Pending::Place::last_branch) lead += style_.unicode ? "└─ " : "`- ";
  style_.write(output_, Tone::faint, lead);

  const bool is_news = branches || line.weight != line.parent_weight;
  style_.write(output_, heat_of(analysis::share(line.weight, whole_)),
               is_news ? fmt::format("{:>{}}", value_text(line), value_width_) : "");
  output_.print("{:{}}", "", is_news ? 2 : value_width_ + 2);

  if (style_.width == 0) {
    output_.write(name);
  } else {
    const size_t used =
        tree_margin + (rails_.size() + (branches ? 1 : 0)) * rail_width + value_width_ + 2 + note.size();
    output_.write(shortened(name, std::max(style_.width, used + least_name_width) - used));
  }
  style_.write(output_, Tone::faint, note);
  output_.put('\n');
}

std::string RowTreePrinter::value_text(const Pending& line) const {
  if (view_.trees.value == TreeView::Value::period) return std::to_string(line.weight.period);
  if (view_.trees.value == TreeView::Value::samples) return std::to_string(line.weight.samples);
  const bool of_parent = view_.trees.value == TreeView::Value::percent_of_parent;
  return fmt::format("{:.2f}%", 100 * analysis::share(line.weight, of_parent ? line.parent_weight : whole_));
}

const std::string& RowTreePrinter::name_of(profile::FunctionId function) {
  std::string& name = names_[raw(function)];
  if (name.empty()) name = function_label(profile_, function, folds_, style_);
  return name;
}

}  // namespace scorch::report
