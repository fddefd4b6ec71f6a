#pragma once

#include <string>

#include "base/hash_map.h"
#include "code/process/locator.h"
#include "sources/ingest/workspace.h"

namespace scorch::ingest {

/// What holds a data address.
struct DataName {
  /// The variable, or else the kind of memory, such as "[heap]".
  std::string symbol = "[unknown]";
  std::string module = "[unknown]";
};

/// Names the variables and the other memory that data addresses lie in. Used by one thread.
class DataNames {
 public:
  explicit DataNames(Workspace& workspace) : workspace_(workspace) {}

  /// `locator` has the sample selected. The name is valid until the next call.
  const DataName& at(process::Locator& locator, RuntimeAddress address);

 private:
  /// The variable at the address, or else the function.
  std::optional<symbols::Symbol> symbol_at(const CodeAddress& address);

  Workspace& workspace_;
  HashMap<ModuleId, const symbols::ModuleNames*> names_;
  /// By their first address.
  HashMap<CodeAddress, DataName> variables_;
  HashMap<ModuleId, DataName> regions_;
};

}  // namespace scorch::ingest
