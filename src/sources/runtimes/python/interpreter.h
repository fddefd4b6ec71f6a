// CPython as a `Runtime`.
#pragma once

#include "code/elf/elf_file.h"
#include "sources/runtimes/runtime.h"

namespace scorch::runtimes::python {

/// The result does not refer to `file`.
FoundRuntime find_interpreter(const elf::ElfFile& file, CodeTable& codes);

}  // namespace scorch::runtimes::python
