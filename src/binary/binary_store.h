#pragma once

#include <memory>
#include <string>

#include "base/module.h"
#include "base/result.h"
#include "binary/elf_file.h"

namespace scorch::binary {

struct SearchOptions {
  /// Stands in for the root folder.
  std::string symfs;
  /// Whether the recording was made on this machine. If not, a local file counts only when its build id matches.
  bool same_machine = true;
};

/// Finds the file behind a module, and never a different one. Each is looked for once and then kept, so pointers stay
/// valid for the store's life. Every method may be called from any thread.
class BinaryStore {
 public:
  explicit BinaryStore(SearchOptions options = {});
  ~BinaryStore();

  /// The file with the module's code (for a vDSO, its image), or why there is none.
  Result<const ElfFile*> code_file(const Module& module);
  /// The file with its DWARF: a separate debug file or the code file itself. Null if there is none.
  const ElfFile* debug_file(const Module& module);

  /// Opens a file that the running process `module.pid` maps at [start, end), through /proc, and keeps it for later
  /// calls: it may be in another mount namespace, or be deleted before long. Returns its build id, if it has one. The
  /// module with that build id in place of its inode then finds the same file.
  BuildId hold_mapped_file(const Module& module, RuntimeAddress start, RuntimeAddress end);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::binary
