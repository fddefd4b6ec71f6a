#pragma once

#include "base/hash_map.h"
#include "views/precise/gather.h"
#include "views/script/code_names.h"

namespace scorch::precise {

/// Numbers the variables and other memory that data addresses lie in. Id 0 stands for an address that is not known.
class DataNames {
 public:
  explicit DataNames(ingest::Recording& recording);

  DataId at(process::Locator& locator, RuntimeAddress address);
  IdVector<DataId, DataName> take() && { return std::move(names_); }

 private:
  script::CodeNames symbols_;
  HashMap<CodeAddress, DataId> variables_;
  HashMap<ModuleId, DataId> regions_;
  IdVector<DataId, DataName> names_;
};

}  // namespace scorch::precise
