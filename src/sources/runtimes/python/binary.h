// What the file of a CPython interpreter tells. It is the program or `libpython`, and may be stripped.
#pragma once

#include <optional>
#include <vector>

#include "base/result.h"
#include "code/cfi/frame_table.h"
#include "sources/runtimes/python/layout.h"

namespace scorch::runtimes::python {

struct Binary {
  scorch_python_layout layout{};
  /// Of `_PyRuntime`.
  LinkAddress runtime{};
  /// `_PyEval_EvalFrameDefault`, and the part of it that the compiler has moved away as rarely run.
  std::vector<cfi::FunctionBounds> evaluator;
};

/// Nothing if the file holds no interpreter, and an error if it holds one whose layout is not known.
Result<std::optional<Binary>> examine_binary(const elf::ElfFile& file);

}  // namespace scorch::runtimes::python
