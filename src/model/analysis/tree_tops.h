// In a profile of very many stacks, the places where they enter one function lie all over the path tree. Growing that
// function's tree of callees from there waits for memory at each of them, on each level. Yet such a tree is mostly
// pruned within a few levels, and the same few calls come again and again. So the pass that finds the rows also adds up
// the first levels below each entrance, and a tree that ends within those is grown from the sums.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "model/analysis/path_tree.h"

namespace scorch::analysis {

class TreeTops {
 public:
  static constexpr size_t levels = 3;
  static constexpr uint32_t no_step = UINT32_MAX;

  /// The steps from an entrance on. Where a stack ends sooner, the rest are `no_step`.
  using Steps = std::array<uint32_t, levels>;

  struct Top {
    uint32_t group;
    uint32_t code;
    Steps steps;
    Weight weight;
  };

  /// Each worker has its own.
  class Counter {
   public:
    Counter(const PathTree& paths, size_t worker_count)
        : steps_(paths.steps()), room_(paths.size() / worker_count / least_gain) {}

    /// False once the tops have proved too many to be of use.
    bool is_counting() const { return tops_.size() < room_; }

    [[gnu::always_inline]] void add(uint32_t group, const Steps& steps, const Weight& weight) {
      const auto frame = [&](uint32_t step) { return step == no_step ? no_step : raw(steps_[step].frame); };
      const Key key{group, steps_[steps[0]].code, frame(steps[0]), frame(steps[1]), frame(steps[2])};
      tops_.try_emplace(key, Sum{steps, {}}).first->second.weight += weight;
    }

   private:
    friend TreeTops;
    /// A worker's share of the nodes must have this many for each top.
    static constexpr size_t least_gain = 64;

    struct Key {
      uint32_t group, code, first, second, third;
      bool operator==(const Key&) const = default;
      friend size_t hash_value(const Key& key) {
        return ((uint64_t{key.group} << 32 | key.code) * 0x9e3779b97f4a7c15 + key.first) * 0xd6e8feb86659fd93 +
               (uint64_t{key.second} << 32 | key.third);
      }
    };

    struct Sum {
      /// The first that had the key's frames.
      Steps steps;
      Weight weight;
    };

    std::span<const Step> steps_;
    size_t room_;
    HashMap<Key, Sum> tops_;
  };

  /// Nothing if one of them has given up.
  static std::optional<TreeTops> of(std::span<const Counter* const> counters);

  /// The stacks of `paths` from where one group of samples enters one group of code, cut to `levels` frames.
  PathTree paths_from(const PathTree& paths, uint32_t group, uint32_t code) const;

 private:
  /// In order of group and code. Equal ones may stand twice.
  std::vector<Top> tops_;
};

}  // namespace scorch::analysis
