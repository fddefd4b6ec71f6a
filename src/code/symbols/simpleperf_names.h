#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "base/lazy.h"
#include "code/symbols/kallsyms.h"
#include "code/symbols/symbolizer.h"
#include "perf/file/simpleperf.h"

namespace scorch::symbols {

/// The symbols that a recording of simpleperf carries. Any thread may call it.
class SimpleperfNames {
 public:
  /// Null if the recording carries none. It copies what it needs of `features`.
  static std::shared_ptr<const SimpleperfNames> of(const perfdata::Features& features);

  /// Names that ask `files` first, since only those have lines, and then the recording. This must outlive them.
  std::unique_ptr<ModuleNames> added_to(std::unique_ptr<ModuleNames> files, const Module& module) const;

 private:
  class Names;

  std::optional<Symbol> kernel_symbol_at(const Module& module, uint64_t address) const;

  std::map<perfdata::Feature, ByteBuffer> sections_;
  /// By path. Their symbols are in order of address.
  std::map<std::string_view, perfdata::SimpleperfFile> files_;
  std::string_view kallsyms_text_;
  Lazy<std::unique_ptr<Kallsyms>> kallsyms_;
};

}  // namespace scorch::symbols
