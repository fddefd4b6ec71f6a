// Finds code that a running process has copied from a file onto other memory at the same address, by comparing the two.
// A recording gets the file's mapping for such code, so that every reader names and unwinds it.
#pragma once

#include <vector>

#include "code/elf/elf_file.h"
#include "perf/kernel/proc.h"

namespace scorch::capture {

/// Whether memory with this path can hold moved code: it is anonymous, or a memfd or another file without a name.
bool may_hold_moved_code(std::string_view path);

/// Whether the process has at [start, end) the code that `file` has from `offset` on. False if it may not be read.
bool holds_code_of(const elf::ElfFile& file, FileOffset offset, Pid pid, uint64_t start, uint64_t end);

/// `mappings` of a process, in order of address, followed by those that its moved code had at first.
std::vector<kernel::ProcMapping> with_moved_code(std::vector<kernel::ProcMapping> mappings, Pid pid);

}  // namespace scorch::capture
