#pragma once

#include <memory>

#include "code/store/binary_store.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// The names of a program, a library or the vDSO, from its files. Nothing is read before it is needed.
std::unique_ptr<ModuleNames> names_from_file(store::BinaryStore& binaries, const Module& module);

}  // namespace scorch::symbols
