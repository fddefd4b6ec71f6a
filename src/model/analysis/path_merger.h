#pragma once

#include <functional>
#include <span>

#include "model/analysis/path_tree.h"

namespace scorch::analysis {

/// A part of a walk.
struct MergedStretch {
  struct Node {
    /// 0 for an outermost frame.
    uint32_t depth;
    uint32_t rank;
  };
  /// An entry that ends at one of `nodes`.
  struct End {
    uint32_t node;
    LeafId leaf;
  };

  UninitializedVector<Node> nodes;
  UninitializedVector<End> ends;
};

/// Walks the paths below `root` depth first, with siblings of equal rank as one node and in order of rank. It keeps no
/// tree, so it suits a view that writes each node once. `ranks` has one for each of `PathTree::steps`.
///
/// `read` gets a stretch at a time, on any one thread, while another works out the next.
void merge_paths(const PathTree& paths, std::span<const uint32_t> ranks, PathId root, WorkerPool& pool,
                 const std::function<void(const MergedStretch&)>& read);

}  // namespace scorch::analysis
