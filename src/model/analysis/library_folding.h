#pragma once

#include "model/analysis/call_tree.h"
#include "model/analysis/code_owners.h"

namespace scorch::analysis {

/// Of each run of the standard library's frames, keeps only the outermost: the one that the program called. The root's
/// children always stay. `to_callers` says that a node's children are its callers. The result is heaviest first.
CallTree fold_library_frames(const CallTree& tree, const CodeOwners& owners, bool to_callers);

}  // namespace scorch::analysis
