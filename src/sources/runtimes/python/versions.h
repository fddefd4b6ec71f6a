// The layouts of the versions of CPython, for 64-bit release builds.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "sources/runtimes/python/layout.h"

namespace scorch::runtimes::python {

/// `runtime` is the start of `_PyRuntime` as the file has it. From 3.13 on, that lists the offsets. Nothing for a
/// version that is not known, or a list that makes no sense.
std::optional<scorch_python_layout> layout_of(unsigned minor_version, Bytes runtime);

}  // namespace scorch::runtimes::python
