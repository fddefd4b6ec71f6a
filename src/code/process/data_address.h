#pragma once

#include "code/process/locator.h"

namespace scorch::process {

/// Where a data address lies, in the terms that `ModuleNames::data_symbol_at` takes.
struct DataPlace {
  /// In the mapping that holds it.
  CodeAddress mapped;
  /// Where to look for a variable. Most of a file's .bss is anonymous memory that follows its last mapping, and is
  /// given as if that mapping went on. In the unknown module where there can be none.
  CodeAddress in_binary;
};

DataPlace locate_data(Locator& locator, RuntimeAddress address);

}  // namespace scorch::process
