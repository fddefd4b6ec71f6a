#include "model/analysis/breakdown.h"

#include <algorithm>
#include <optional>

#include "base/hash_map.h"
#include "model/analysis/code_visits.h"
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

/// For each row, its visits in the order of the tree.
class RowVisits {
 public:
  void add(uint32_t row, const CodeVisit& visit) {
    if (row >= last_.size()) last_.resize(row + 1, no_link);
    links_.push_back({&visit, std::exchange(last_[row], static_cast<uint32_t>(links_.size()))});
  }

  const CodeVisit* any_of(uint32_t row) const {
    return row < last_.size() && last_[row] != no_link ? links_[last_[row]].visit : nullptr;
  }

  /// All the row's entrances, or all its leaves, in ascending order.
  std::vector<PathId> nodes(uint32_t row, std::span<const uint16_t> CodeVisit::*list) const {
    std::vector<const CodeVisit*> visits;
    size_t count = 0;
    for (uint32_t link = row < last_.size() ? last_[row] : no_link; link != no_link; link = links_[link].earlier) {
      count += (visits.emplace_back(links_[link].visit)->*list).size();
    }
    std::vector<PathId> nodes(count);
    for (auto next = nodes.begin(); !visits.empty(); visits.pop_back()) {
      const uint32_t start = raw(visits.back()->start);
      next =
          std::ranges::transform(visits.back()->*list, next, [=](uint16_t step) { return PathId{start + step}; }).out;
    }
    return nodes;
  }

 private:
  static constexpr uint32_t no_link = UINT32_MAX;
  struct Link {
    const CodeVisit* visit;
    uint32_t earlier;
  };

  std::vector<uint32_t> last_;
  std::vector<Link> links_;
};

size_t height_of(const CallTree& tree) {
  size_t height = 0;
  tree.walk([&](NodeId /*id*/, size_t depth) { height = std::max(height, depth + 1); });
  return height;
}

}  // namespace

struct Breakdown::State {
  State(const profile::Profile& of, BreakdownOptions chosen)
      : profile(of), options(std::move(chosen)), pool(of.worker_count), growers(pool.size()) {}

  const profile::Profile& profile;
  BreakdownOptions options;
  WorkerPool pool;
  Weight total;
  std::vector<Row> rows;

  std::vector<uint32_t> row_of_entry;
  /// By row id: how near the root it stands at best.
  std::vector<uint32_t> depths;
  /// These are kept only for trees.
  std::optional<PathTree> paths;
  CodeVisits visited;
  RowVisits visits;
  Lazy<CodeOwners> owners;
  /// One for each worker, made on first use.
  std::vector<std::optional<TreeGrower>> growers;

  void count_own_samples(const SampleGroups& samples, const CodeGroups& code, RowIndex& index);
  void follow_paths(size_t code_count, RowIndex& index);
  void finish_rows();
  CallTree tree(const Row& row, RowTree kind, const Pruning& pruning, unsigned worker);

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

void Breakdown::State::follow_paths(size_t code_count, RowIndex& index) {
  visited = visit_code(*paths, code_count, options.trees, pool);
  for (const VisitedStretch& stretch : visited.stretches) {
    for (const CodeVisit& visit : stretch.visits) {
      if (!options.children && visit.leaves.empty()) continue;
      Row& row = index.row(visit.group, visit.code);
      if (options.trees) visits.add(row.id, visit);
      if (!options.children) continue;
      row.total += visit.total;
      if (row.id >= depths.size()) depths.resize(rows.size(), UINT32_MAX);
      depths[row.id] = std::min(depths[row.id], visit.depth);
    }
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
    : state_(std::make_unique<State>(profile, std::move(options))) {
  const BreakdownOptions& chosen = state_->options;
  const FunctionClasses functions = classify_functions(profile, chosen.merge_names);
  const SampleGroups samples = group_samples(profile, chosen.selection, chosen.keys);
  const CodeGroups code(profile, chosen.keys, functions);
  RowIndex index(samples, code, state_->rows);

  state_->count_own_samples(samples, code, index);
  if (chosen.children || chosen.trees) {
    state_->paths.emplace(profile, samples, LocationSteps(profile, functions, LocationSteps::Inlines::marked, &code),
                          state_->pool);
    state_->follow_paths(code.values().size(), index);
  }
  if (!chosen.trees) {
    state_->paths.reset();
    state_->visited = {};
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

const CodeOwners& Breakdown::owners() const {
  return state_->owners.get([this] { return find_owners(state_->profile); });
}

size_t Breakdown::id_count() const {
  return state_->depths.size();
}

std::span<const uint32_t> Breakdown::row_of_entry() const {
  return state_->row_of_entry;
}

CallTree Breakdown::State::tree(const Row& row, RowTree kind, const Pruning& pruning, unsigned worker) {
  CallTree tree;
  tree.nodes.add({.total = kind == RowTree::paths ? row.self : row.total, .kind = CallNode::Kind::root});
  if (!options.trees) return tree;
  const Pruning settled{pruning.least_share, pruning.whole == Weight{} ? tree.root().total : pruning.whole};
  TreeGrower& grower = growers[worker] ? *growers[worker] : growers[worker].emplace(profile);

  if (kind == RowTree::paths) {
    const PathTree own = paths->paths_to(visits.nodes(row.id, &CodeVisit::leaves));
    grower.grow(tree, NodeId::root, TreeGrower::outermost_frames(own, own.roots()),
                {own, TreeGrower::Direction::to_callees, ChildOrder::heaviest_first, settled});
    return tree;
  }

  // A row that names no code, such as a thread, is entered at the outermost frames, which have no callers to show.
  const bool to_callers = kind == RowTree::callers;
  const bool names_code = std::ranges::any_of(options.keys, &Key::describes_code);
  const bool counts_callees = options.children && !is_lineless_remainder(row);
  if (!to_callers && !counts_callees) return tree;
  if (const CodeVisit* visit = visits.any_of(row.id); !to_callers && visited.tops && visit != nullptr) {
    const PathTree tops = visited.tops->paths_from(*paths, visit->group, visit->code);
    CallTree shallow = tree;
    grower.grow(shallow, NodeId::root, TreeGrower::outermost_frames(tops, tops.roots()),
                {tops, TreeGrower::Direction::to_callees, ChildOrder::heaviest_first, settled});
    if (height_of(shallow) < TreeTops::levels) return shallow;
  }
  const bool from_leaves = to_callers && !(counts_callees && names_code);
  const auto direction = to_callers ? TreeGrower::Direction::to_callers : TreeGrower::Direction::to_callees;
  grower.grow(tree, NodeId::root, visits.nodes(row.id, from_leaves ? &CodeVisit::leaves : &CodeVisit::entrances),
              {*paths, direction, ChildOrder::heaviest_first, settled});
  return tree;
}

CallTree Breakdown::tree(const Row& row, RowTree kind, const Pruning& pruning) const {
  return state_->tree(row, kind, pruning, 0);
}

std::vector<CallTree> Breakdown::trees(std::span<const Row* const> rows, RowTree kind, const Pruning& pruning) const {
  std::vector<CallTree> trees(rows.size());
  state_->pool.for_each(rows.size(), [&](size_t index, unsigned worker) {
    trees[index] = state_->tree(*rows[index], kind, pruning, worker);
  });
  return trees;
}

CallTree Breakdown::tree_by_names(double least_share) const {
  const profile::Profile& profile = state_->profile;
  if (!state_->paths) {
    return build_call_tree(profile, {.selection = state_->options.selection,
                                     .merge_names = true,
                                     .order = ChildOrder::heaviest_first,
                                     .pruning = {least_share}});
  }
  const PathTree& paths = *state_->paths;
  const FunctionClasses classes = classify_functions(profile, true);
  CallTree tree;
  tree.nodes.add({.total = total(), .kind = CallNode::Kind::root});
  TreeGrower(profile).grow(
      tree, NodeId::root, TreeGrower::outermost_frames(paths, paths.roots()),
      {paths, TreeGrower::Direction::to_callees, ChildOrder::heaviest_first, {least_share, total()}, &classes});
  return tree;
}

}  // namespace scorch::analysis
