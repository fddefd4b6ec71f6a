// Tables and trees of random profiles, against a model that takes each sample's stack apart by itself.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "model/analysis/breakdown.h"
#include "model/analysis/code_visits.h"
#include "model/analysis/named_stacks.h"
#include "support/profiles.h"

namespace scorch::analysis {
namespace {

/// Outermost first. An inlined frame ends in '*'.
using Names = std::vector<std::string>;

struct ModelSample {
  std::string comm;
  Names frames;
  uint64_t count = 0;
  std::string line;
};

std::vector<ModelSample> random_samples(std::mt19937& random) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  std::vector<ModelSample> samples(1 + below(25));
  for (ModelSample& sample : samples) {
    sample.line = sample.comm = fmt::format("t{}", below(2));
    for (uint32_t depth = 1 + below(6); depth > 0; --depth) {
      sample.line += ';' + sample.frames.emplace_back(fmt::format("f{}", below(4)));
      if (below(4) == 0) {
        const std::string inlined = fmt::format("f{}", below(4));
        sample.line += '>' + inlined;
        sample.frames.push_back(inlined + '*');
      }
      sample.line += fmt::format("+{}", below(2));
    }
    sample.count = 1 + below(5);
    sample.line += fmt::format(" {}", sample.count);
  }
  return samples;
}

profile::Profile profile_from(const std::vector<ModelSample>& samples) {
  std::vector<std::string_view> lines(samples.size());
  std::ranges::transform(samples, lines.begin(),
                         [](const ModelSample& sample) -> std::string_view { return sample.line; });
  return test::profile_of(lines);
}

const std::string& holder_of(const ModelSample& sample) {
  return *std::find_if(sample.frames.rbegin(), sample.frames.rend(), [](auto& name) { return !name.ends_with('*'); });
}

/// Self and total samples, by the path from the root.
using ModelTree = std::map<Names, std::pair<uint64_t, uint64_t>>;

void add_path(ModelTree& tree, const Names& path, uint64_t count) {
  for (auto end = path.begin(); end != path.end();) {
    tree[Names(path.begin(), ++end)].second += count;
  }
  tree[path].first += count;
}

std::vector<ModelTree::value_type> in_walking_order(const profile::Profile& profile, const CallTree& tree) {
  std::vector<ModelTree::value_type> nodes;
  Names path;
  tree.walk([&](NodeId id, uint32_t depth) {
    const CallNode& node = tree.nodes[id];
    path.resize(depth);
    path.push_back(fmt::format("{}{}", node_name(profile, node), node.inlined ? "*" : ""));
    nodes.push_back({path, {node.self.samples, node.total.samples}});
  });
  return nodes;
}

ModelTree as_model(const profile::Profile& profile, const CallTree& tree) {
  const auto nodes = in_walking_order(profile, tree);
  ModelTree model(nodes.begin(), nodes.end());
  EXPECT_EQ(model.size(), tree.nodes.size() - 1) << "two nodes have one path";
  return model;
}

ModelTree expected_row_tree(const std::vector<ModelSample>& samples, const std::string& comm, const std::string& symbol,
                            RowTree kind, bool children) {
  ModelTree tree;
  for (const ModelSample& sample : samples) {
    const Names& frames = sample.frames;
    const auto outermost = std::ranges::find(frames, symbol);
    if (sample.comm != comm || outermost == frames.end()) continue;
    if (kind == RowTree::callees) {
      add_path(tree, Names(outermost, frames.end()), sample.count);
    } else if (kind == RowTree::callers && children) {
      add_path(tree, Names(std::reverse_iterator(outermost + 1), frames.rend()), sample.count);
    } else if (holder_of(sample) == symbol) {
      add_path(tree, kind == RowTree::paths ? frames : Names(frames.rbegin(), frames.rend()), sample.count);
    }
  }
  return tree;
}

constexpr uint32_t model_seeds = 40;

TEST(Model, RowsAndTheirTrees) {
  for (uint32_t seed = 0; seed < model_seeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<ModelSample> samples = random_samples(random);
    const profile::Profile profile = profile_from(samples);
    const bool children = seed % 2 == 0;

    ModelTree expected;
    for (const ModelSample& sample : samples) {
      expected[{sample.comm, holder_of(sample)}].first += sample.count;
      const Names counted = children ? sample.frames : Names{holder_of(sample)};
      for (const std::string& name : std::set(counted.begin(), counted.end())) {
        if (!name.ends_with('*')) expected[{sample.comm, name}].second += sample.count;
      }
    }

    const Keys keys = {Key::named("comm"), Key::named("symbol")};
    const Breakdown table(profile, {.keys = keys, .children = children, .trees = true});
    ModelTree rows;
    for (const Row& row : table.rows()) {
      const std::string comm = keys[0].text(profile, row.values);
      const std::string symbol = keys[1].text(profile, row.values);
      EXPECT_TRUE(rows.insert({{comm, symbol}, {row.self.samples, row.total.samples}}).second);
      for (const RowTree kind : {RowTree::callers, RowTree::callees, RowTree::paths}) {
        if (kind == RowTree::callees && !children) continue;
        ModelTree whole = expected_row_tree(samples, comm, symbol, kind, children);
        EXPECT_EQ(as_model(profile, table.tree(row, kind)), whole);
        std::erase_if(whole, [](const auto& node) { return node.second.second < 4; });
        EXPECT_EQ(as_model(profile, table.tree(row, kind, {0.04, {100, 100'000}})), whole);
      }
    }
    EXPECT_EQ(rows, expected);
  }
}

TEST(Model, WholeTreesWhateverTheOrderOfSamples) {
  for (uint32_t seed = 0; seed < model_seeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<ModelSample> samples = random_samples(random);
    const CallTreeOptions options{
        .threads = random() % 2 == 0 ? CallTreeOptions::Threads::by_comm : CallTreeOptions::Threads::merged,
        .inverted = random() % 2 == 0,
        .inlines = random() % 3 != 0,
        .merge_names = random() % 2 == 0,
        .order = random() % 2 == 0 ? ChildOrder::by_name : ChildOrder::heaviest_first};

    ModelTree expected;
    for (const ModelSample& sample : samples) {
      Names path = sample.frames;
      if (!options.inlines) std::erase_if(path, [](const std::string& name) { return name.ends_with('*'); });
      for (std::string& name : path) {
        if (options.merge_names) std::erase(name, '*');
      }
      if (options.inverted) std::reverse(path.begin(), path.end());
      if (options.threads == CallTreeOptions::Threads::by_comm) path.insert(path.begin(), sample.comm);
      add_path(expected, path, sample.count);
    }

    const profile::Profile profile = profile_from(samples);
    const CallTree tree = build_call_tree(profile, options);
    EXPECT_EQ(as_model(profile, tree), expected);
    EXPECT_EQ(tree.root().total, profile.events[EventId{}].total);

    std::shuffle(samples.begin(), samples.end(), random);
    const profile::Profile shuffled = profile_from(samples);
    EXPECT_EQ(in_walking_order(shuffled, build_call_tree(shuffled, options)), in_walking_order(profile, tree));
  }
}

/// Enough stacks that they are laid out and read in several pieces. Few of them are of the thread "rare".
std::vector<ModelSample> many_deep_samples() {
  std::mt19937 random(1);
  std::vector<ModelSample> samples(4800);
  for (ModelSample& sample : samples) {
    sample.line = sample.comm = random() % 20 == 0 ? "rare" : "usual";
    for (uint32_t depth = 0; depth < 14; ++depth) {
      sample.line += ';' + sample.frames.emplace_back(fmt::format("f{}", random() % (2 + depth)));
    }
    sample.line += " 1";
    sample.count = 2;
  }
  return samples;
}

/// As if a second worker had counted the same samples again.
profile::Profile counted_twice(profile::Profile profile) {
  const auto count = static_cast<uint32_t>(profile.stacks.size());
  const auto twin = [&](profile::StackId id) {
    return id == profile::StackId::none ? id : profile::StackId{raw(id) + count};
  };
  for (const profile::StackId id : profile.stacks.ids()) {
    profile.stacks.add({profile.stacks[id].location, twin(profile.stacks[id].caller)});
  }
  for (profile::Entry entry : std::vector(profile.entries)) {
    entry.callers = twin(entry.callers);
    profile.entries.push_back(entry);
  }
  profile.worker_count = 3;
  return profile;
}

bool has_tree_tops(const profile::Profile& profile, const Keys& keys) {
  const FunctionClasses functions = classify_functions(profile, false);
  const CodeGroups code(profile, keys, functions);
  WorkerPool pool(profile.worker_count);
  const PathTree paths(profile, group_samples(profile, {}, keys),
                       {profile, functions, LocationSteps::Inlines::marked, &code}, pool);
  return visit_code(paths, code.values().size(), true, pool).tops.has_value();
}

TEST(Model, RowsOfALargeProfileOnSeveralThreads) {
  const std::vector<ModelSample> samples = many_deep_samples();
  const profile::Profile profile = counted_twice(profile_from(samples));
  ASSERT_GT(profile.stacks.size(), 64U << 10);
  ModelTree expected;
  for (const ModelSample& sample : samples) {
    expected[{sample.comm, sample.frames.back()}].first += sample.count;
    for (const std::string& name : std::set(sample.frames.begin(), sample.frames.end())) {
      expected[{sample.comm, name}].second += sample.count;
    }
  }

  const Keys keys = {Key::named("comm"), Key::named("symbol")};
  const Breakdown table(profile, {.keys = keys, .children = true, .trees = true});
  EXPECT_FALSE(has_tree_tops(profile, keys)) << "its calls are too varied for them to pay";
  ModelTree rows;
  for (const Row& row : table.rows()) {
    const Names names = {keys[0].text(profile, row.values), keys[1].text(profile, row.values)};
    rows[names] = {row.self.samples, row.total.samples};
    if (names[1] != "f11") continue;
    for (const CallTree& tree : table.trees(std::array{&row, &row}, RowTree::callees, {})) {
      EXPECT_EQ(as_model(profile, tree), expected_row_tree(samples, names[0], names[1], RowTree::callees, true));
    }
  }
  EXPECT_EQ(rows, expected);
}

/// Many stacks of few calls, for which the pass that finds the rows also adds up the tops of their trees.
TEST(Model, PrunedTreesOfManyStacksOfFewCalls) {
  std::mt19937 random(1);
  std::vector<ModelSample> samples(4000);
  for (ModelSample& sample : samples) {
    sample.line = sample.comm = random() % 3 == 0 ? "one" : "other";
    // The rare function is first entered anywhere in a stack, also at its end.
    for (size_t depth = 1 + random() % 40; depth > 0; --depth) {
      sample.line += ';' + sample.frames.emplace_back(random() % 16 == 0 ? "rare" : fmt::format("f{}", random() % 2));
    }
    sample.line += " 1";
    sample.count = 2;
  }
  const profile::Profile profile = counted_twice(profile_from(samples));
  ASSERT_GT(profile.stacks.size(), 64U << 10);

  const Keys keys = {Key::named("comm"), Key::named("symbol")};
  const Breakdown table(profile, {.keys = keys, .children = true, .trees = true});
  ASSERT_EQ(table.rows().size(), 6U);
  ASSERT_TRUE(has_tree_tops(profile, keys));
  std::set<size_t> heights;
  for (const Row& row : table.rows()) {
    const std::string symbol = keys[1].text(profile, row.values);
    // All that lies deeper is pruned, and would only make the model slow.
    std::vector<ModelSample> cut = samples;
    for (ModelSample& sample : cut) {
      const auto entrance = static_cast<size_t>(std::ranges::find(sample.frames, symbol) - sample.frames.begin());
      sample.frames.resize(std::min(sample.frames.size(), entrance + 6));
    }
    ModelTree expected = expected_row_tree(cut, keys[0].text(profile, row.values), symbol, RowTree::callees, true);
    for (const double least_share : {0.1, 0.3, 0.9}) {
      std::erase_if(expected, [&](const auto& node) {
        return static_cast<double>(node.second.second) < least_share * static_cast<double>(row.total.samples);
      });
      EXPECT_EQ(as_model(profile, table.tree(row, RowTree::callees, {least_share})), expected);
      const auto length = [](const auto& node) { return node.first.size(); };
      heights.insert(length(*std::ranges::max_element(expected, {}, length)));
    }
  }
  EXPECT_TRUE(heights.contains(1) && heights.contains(2) && heights.contains(3));
}

TEST(Model, NamedStacksOfALargeProfileAreMergedAndInOrder) {
  const std::vector<ModelSample> samples = many_deep_samples();
  const profile::Profile profile = counted_twice(profile_from(samples));
  std::map<Names, uint64_t> expected;
  for (ModelSample sample : samples) {
    sample.frames.insert(sample.frames.begin(), sample.comm);
    expected[sample.frames] += sample.count;
  }

  std::vector<std::pair<const Names, uint64_t>> walked;
  Names path;
  const auto enter_thread = [&](profile::ThreadId id) { path = {std::string(profile.threads[id].comm)}; };
  walk_named_stacks(profile, {}, enter_thread, [&](std::span<const StackStep> steps) {
    for (const StackStep& step : steps) {
      path.resize(step.depth + 1);
      path.emplace_back(profile.functions[step.function].name);
      if (step.self.samples > 0) walked.emplace_back(path, step.self.samples);
    }
  });
  EXPECT_EQ(walked, decltype(walked)(expected.begin(), expected.end()));
}

}  // namespace
}  // namespace scorch::analysis
