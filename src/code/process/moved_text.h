// Recognises a program that copies its own code onto other memory at the same address, to get huge pages for it.
//
// No record says that a library was unloaded, so generated code can also appear on top of a file's code. Only the shape
// of the mappings tells the two apart, and in doubt the code counts as generated.
#pragma once

#include <optional>

#include "code/process/address_space.h"
#include "perf/records/sideband.h"

namespace scorch::process {

/// The part of `mmap` that still holds the code of the file that `space` has there. `program` is the main program.
std::optional<Mapping> text_moved_by(const records::Mmap& mmap, const AddressSpace& space, const Modules& modules,
                                     ModuleId program);

/// For mappings that were read from /proc after the move: the file's code that lies just below `next`, where anonymous
/// memory fills the gap between two parts of one file.
std::optional<Mapping> text_moved_below(const Mapping& next, const AddressSpace& space, const Modules& modules);

}  // namespace scorch::process
