#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "base/string_arena.h"
#include "code/process/locator.h"
#include "code/symbols/symbolizer.h"
#include "sources/ingest/recording.h"

namespace scorch::script {

/// What stands for a name that is not known, as in perf.
inline constexpr std::string_view unknown_name = "[unknown]";

/// Names addresses one by one, as the samples come. Used by one thread.
class CodeNames {
 public:
  explicit CodeNames(ingest::Recording& recording) : recording_(recording) {}

  const Module& module_of(const CodeAddress& address) const;
  /// With its name demangled and followed by a NUL. Nothing for code that has no name.
  std::optional<symbols::Symbol> symbol_at(const CodeAddress& address);
  /// The variable, or else the function, at a data address.
  std::optional<symbols::Symbol> data_symbol_at(const CodeAddress& address);
  /// Innermost first, demangled, and never empty. The last is the symbol's own. Valid until the next call.
  const std::vector<symbols::SourceFrame>& source_at(const CodeAddress& address);

  /// For an address whose level the sample does not tell: a branch, or data.
  CodeAddress locate(process::Locator& locator, RuntimeAddress address, Timestamp time);

  /// Why some of the modules that were asked about have no names.
  std::vector<std::string> warnings();

 private:
  const symbols::ModuleNames* names_of(const CodeAddress& address);
  std::string_view demangled(std::string_view name);

  ingest::Recording& recording_;
  HashMap<std::string_view, std::string_view> demangled_;
  StringArena strings_;
  std::vector<symbols::SourceFrame> source_;
  /// How many distinct addresses of each module had no name.
  IdVector<ModuleId, uint64_t> nameless_;
};

/// As `perf script` spells a module.
std::string script_path_of(const Module& module);

}  // namespace scorch::script
