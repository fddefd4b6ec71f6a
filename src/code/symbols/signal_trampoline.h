#pragma once

#include <optional>

#include "code/elf/elf_file.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// The code that a signal handler returns to. Nothing called the handler from there, so the frame's address, which is
/// looked up one byte early like any return address, lies before the trampoline.
struct SignalTrampoline {
  /// Has the usual name of such code, and also spans the instruction before it.
  Symbol symbol;
  /// Where the trampoline's own symbol would be.
  uint64_t entry = 0;
};

/// Recognises the trampoline at or just after a link address by its instructions, since stripping removes its name.
std::optional<SignalTrampoline> signal_trampoline_at(const elf::ElfFile& file, uint64_t address);

}  // namespace scorch::symbols
