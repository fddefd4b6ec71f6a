#pragma once

#include <memory>

#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// For a module that is an archive: each address is named by the ELF file that holds it.
std::unique_ptr<ModuleNames> names_from_archive(store::BinaryStore& binaries, const Module& archive);

}  // namespace scorch::symbols
