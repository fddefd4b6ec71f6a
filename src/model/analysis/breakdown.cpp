#include "model/analysis/breakdown.h"

#include <algorithm>

#include "base/hash_map.h"
#include "model/analysis/tree_grower.h"

namespace scorch::analysis {
namespace {

/// Finds or makes the row for a group of samples and a group of code.
class RowIndex {
 public:
  RowIndex(const SampleGroups& samples, const CodeGroups& code, std::vector<Row>& rows)
      : samples_(samples), code_(code), rows_(rows), first_rows_(code.values().size()) {}

  /// Most code is run by one group of samples, whose row is kept out of the hash table.
  Row& row(uint32_t group, uint32_t code) {
    FirstRow& first = first_rows_[code];
    if (first.group == group) return rows_[first.row];
    if (first.group == SampleGroups::unselected) {
      first = {group, add(group, code)};
      return rows_.back();
    }
    const auto [place, is_new] = later_rows_.try_emplace(uint64_t{group} << 32 | code);
    if (is_new) place->second = add(group, code);
    return rows_[place->second];
  }

 private:
  struct FirstRow {
    uint32_t group = SampleGroups::unselected;
    uint32_t row = 0;
  };

  uint32_t add(uint32_t group, uint32_t code) {
    KeyValues values = samples_.values[group];
    values.symbol = code_.values()[code].symbol;
    values.frame = code_.values()[code].frame;
    rows_.push_back({.values = values, .id = static_cast<uint32_t>(rows_.size())});
    return rows_.back().id;
  }

  const SampleGroups& samples_;
  const CodeGroups& code_;
  std::vector<Row>& rows_;
  std::vector<FirstRow> first_rows_;
  HashMap<uint64_t, uint32_t> later_rows_;
};

/// For each row, a list of nodes. A node is in at most one.
class NodeLists {
 public:
  void reset(size_t node_count) { next_.resize(node_count); }

  void add(uint32_t row, PathId node) {
    if (row >= first_.size()) first_.resize(row + 1, PathId::none);
    next_[node] = std::exchange(first_[row], node);
  }

  std::vector<PathId> of(uint32_t row) const {
    std::vector<PathId> nodes;
    for (PathId id = row < first_.size() ? first_[row] : PathId::none; id != PathId::none; id = next_[id]) {
      nodes.push_back(id);
    }
    return nodes;
  }

 private:
  std::vector<PathId> first_;
  IdVector<PathId, PathId> next_;
};

}  // namespace

struct Breakdown::State {
  const profile::Profile& profile;
  BreakdownOptions options;
  Weight total;
  std::vector<Row> rows;

  std::vector<uint32_t> row_of_entry;
  PathTree paths;
  /// Where a row's own samples end, and where a stack first enters the row.
  NodeLists leaves;
  NodeLists entrances;
  /// By row id: how near the root it stands at best.
  std::vector<uint32_t> depths;
  std::unique_ptr<TreeGrower> grower;

  void count_own_samples(const SampleGroups& samples, const CodeGroups& code, RowIndex& index);
  void follow_paths(size_t code_count, RowIndex& index);
  void finish_rows();

  /// The row of all code without lines. Nearly every stack passes through some, so as a caller it would say nothing.
  bool is_lineless_remainder(const Row& row) const {
    const Keys& keys = options.keys;
    return has_source_key(keys) && !has_aspect(keys, Aspect::function) && !has_aspect(keys, Aspect::binary) &&
           profile.frames[row.values.frame].file.empty();
  }
};

void Breakdown::State::count_own_samples(const SampleGroups& samples, const CodeGroups& code, RowIndex& index) {
  if (options.entry_rows) row_of_entry.resize(profile.entries.size(), no_row);
  for (size_t position = 0; position < profile.entries.size(); ++position) {
    const uint32_t group = samples.of_entry[position];
    if (group == SampleGroups::unselected) continue;
    const profile::Entry& entry = profile.entries[position];
    Row& row = index.row(group, code.of(entry.leaf, 0));
    row.self += entry.weight;
    row.values.level = std::max(row.values.level, entry.level);
    total += entry.weight;
    if (options.entry_rows) row_of_entry[position] = row.id;
  }
}

/// A row's total is that of the nodes where a stack first enters it, which counts recursion once.
void Breakdown::State::follow_paths(size_t code_count, RowIndex& index) {
  leaves.reset(paths.nodes.size());
  entrances.reset(paths.nodes.size());
  std::vector<uint32_t> times_on_path(code_count);
  uint32_t group = 0;
  uint32_t depth = 0;

  const auto enter = [&](PathId id) {
    const PathNode& node = paths.nodes[id];
    if (options.trees && node.self != Weight{}) leaves.add(index.row(group, node.step.code).id, id);
    ++depth;
    if (times_on_path[node.step.code]++ > 0 || !options.children) return;
    Row& row = index.row(group, node.step.code);
    row.total += node.total;
    entrances.add(row.id, id);
    if (row.id >= depths.size()) depths.resize(rows.size(), UINT32_MAX);
    depths[row.id] = std::min(depths[row.id], depth);
  };
  const auto leave = [&](PathId id) {
    --depth;
    --times_on_path[paths.nodes[id].step.code];
  };
  for (; group < paths.roots.size(); ++group) {
    if (paths.roots[group] != PathId::none) paths.walk(paths.roots[group], enter, leave);
  }
}

void Breakdown::State::finish_rows() {
  const bool by_level = has_aspect(options.keys, Aspect::level);
  depths.resize(rows.size());
  std::erase_if(rows, [&](const Row& row) { return row.self == Weight{} && is_lineless_remainder(row); });
  for (Row& row : rows) {
    if (!options.children || is_lineless_remainder(row)) row.total = row.self;
    if (row.self == Weight{} && !by_level) {
      const bool in_kernel = profile.modules[profile.functions[row.values.symbol].module].in_kernel();
      row.values.level = in_kernel ? CpuLevel::kernel : CpuLevel::user;
    }
  }

  std::sort(rows.begin(), rows.end(), [&](const Row& left, const Row& right) {
    if (left.total != right.total) return heavier(left.total, right.total);
    if (depths[left.id] != depths[right.id]) return depths[left.id] < depths[right.id];
    const std::strong_ordering order = compare_keys(profile, options.keys, left.values, right.values);
    return std::is_neq(order) ? std::is_lt(order) : left.values.symbol < right.values.symbol;
  });
}

Breakdown::Breakdown(const profile::Profile& profile, BreakdownOptions options)
    : state_(std::make_unique<State>(State{.profile = profile, .options = std::move(options)})) {
  const BreakdownOptions& chosen = state_->options;
  const FunctionClasses functions = classify_functions(profile, chosen.merge_names);
  const SampleGroups samples = group_samples(profile, chosen.selection, chosen.keys);
  const CodeGroups code(profile, chosen.keys, functions);
  RowIndex index(samples, code, state_->rows);

  state_->count_own_samples(samples, code, index);
  if (chosen.children || chosen.trees) {
    state_->paths =
        lay_out(collapse_stacks(profile, samples, {profile, functions, LocationSteps::Inlines::marked, &code}));
    state_->follow_paths(code.values().size(), index);
  }
  if (chosen.trees) {
    state_->grower = std::make_unique<TreeGrower>(profile);
  } else {
    state_->paths = {};
    state_->entrances = {};
    state_->leaves = {};
  }
  state_->finish_rows();
}

Breakdown::Breakdown(Breakdown&& other) noexcept = default;
Breakdown& Breakdown::operator=(Breakdown&& other) noexcept = default;
Breakdown::~Breakdown() = default;

const BreakdownOptions& Breakdown::options() const {
  return state_->options;
}

const Weight& Breakdown::total() const {
  return state_->total;
}

const std::vector<Row>& Breakdown::rows() const {
  return state_->rows;
}

size_t Breakdown::id_count() const {
  return state_->depths.size();
}

std::span<const uint32_t> Breakdown::row_of_entry() const {
  return state_->row_of_entry;
}

CallTree Breakdown::tree(const Row& row, RowTree kind, const Pruning& pruning) const {
  CallTree tree;
  tree.nodes.add({.total = kind == RowTree::paths ? row.self : row.total, .kind = CallNode::Kind::root});
  if (!state_->options.trees) return tree;
  const Pruning settled{pruning.least_share, pruning.whole == Weight{} ? tree.root().total : pruning.whole};

  if (kind == RowTree::paths) {
    const PathTree own = paths_to(state_->paths, state_->leaves.of(row.id));
    state_->grower->grow(tree, NodeId::root, TreeGrower::outermost_frames(own, own.roots[0]),
                         {own, TreeGrower::Direction::to_callees, ChildOrder::heaviest_first, settled});
    return tree;
  }

  // A row that names no code, such as a thread, is entered at the outermost frames, which have no callers to show.
  const bool to_callers = kind == RowTree::callers;
  const bool names_code = std::ranges::any_of(state_->options.keys, &Key::describes_code);
  const bool counts_callees = state_->options.children && !state_->is_lineless_remainder(row);
  if (!to_callers && state_->is_lineless_remainder(row)) return tree;
  const bool from_leaves = to_callers && !(counts_callees && names_code);
  std::vector<TreeGrower::Cursor> starts;
  for (const PathId id : (from_leaves ? state_->leaves : state_->entrances).of(row.id)) {
    starts.push_back({id, from_leaves ? state_->paths.nodes[id].self : state_->paths.nodes[id].total});
  }
  const auto direction = to_callers ? TreeGrower::Direction::to_callers : TreeGrower::Direction::to_callees;
  state_->grower->grow(tree, NodeId::root, starts, {state_->paths, direction, ChildOrder::heaviest_first, settled});
  return tree;
}

}  // namespace scorch::analysis
