#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace scorch::pmcstat {

/// Samples by path. Unlike the trees of a report it counts no periods, and its keys may outlive a profile.
template <class Key>
class SampleTree {
 public:
  static constexpr size_t root = 0;

  struct Child {
    const Key* key;
    size_t node;
    uint64_t samples;
  };

  template <class Iterator>
  void add(Iterator first, Iterator last, uint64_t samples) {
    nodes_[root].samples += samples;
    for (size_t node = root; first != last; ++first) {
      node = nodes_[node].children.try_emplace(*first, nodes_.size()).first->second;
      if (node == nodes_.size()) nodes_.emplace_back();
      nodes_[node].samples += samples;
    }
  }

  uint64_t total() const { return nodes_[root].samples; }

  /// Those with the most samples first.
  std::vector<Child> children(size_t node) const {
    std::vector<Child> all;
    for (const auto& [key, child] : nodes_[node].children) {
      all.push_back({&key, child, nodes_[child].samples});
    }
    std::ranges::stable_sort(all, std::greater(), &Child::samples);
    return all;
  }

 private:
  struct Node {
    uint64_t samples = 0;
    std::map<Key, size_t> children;
  };

  std::vector<Node> nodes_{1};
};

inline double percent(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace scorch::pmcstat
