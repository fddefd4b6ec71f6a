#pragma once

#include "base/hash_map.h"
#include "code/process/locator.h"
#include "code/unwind/call_chain.h"
#include "sources/ingest/workspace.h"

namespace scorch::ingest {

/// A recorded chain has both a runtime's frames and the native frames that evaluate them. This keeps one of the two,
/// as `Workspace::shows_native_stacks` says. Each worker has its own.
class RuntimeFolder {
 public:
  explicit RuntimeFolder(Workspace& workspace) : workspace_(workspace) {}

  /// The result is valid until the next call. `locator` has the sample selected.
  unwind::CallChain fold(const unwind::CallChain& chain, process::Locator& locator);

 private:
  /// These take the user's part of the chain from `user_`, and append to `folded_`.
  void keep_native_frames();
  void keep_runtime_frames(process::Locator& locator);
  bool is_machinery(CodeAddress address);

  Workspace& workspace_;
  std::vector<uint64_t> user_;
  std::vector<uint64_t> folded_;
  std::vector<CodeAddress> places_;
  std::vector<ModuleId> evaluators_;
  HashMap<CodeAddress, bool> known_machinery_;
};

}  // namespace scorch::ingest
