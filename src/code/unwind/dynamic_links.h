#pragma once

#include <optional>
#include <string_view>

#include "base/hash_map.h"
#include "code/symbols/plt_symbols.h"

namespace scorch::unwind {

/// The functions that a file calls in other files, and those that it offers them. It points into its file.
class DynamicLinks {
 public:
  struct Export {
    LinkAddress address{};
    /// The address is then that of a function which picks the real one (IFUNC).
    bool is_chosen_at_run_time = false;
  };

  explicit DynamicLinks(const elf::ElfFile& file);

  /// The name of the function that the PLT stub at `address` leads to. Nothing if there is no stub.
  std::optional<std::string_view> import_at(LinkAddress address) const;
  /// One for each version of the name.
  std::span<const Export> exports_named(std::string_view name) const;

 private:
  symbols::PltSymbols stubs_;
  HashMap<std::string_view, std::vector<Export>> exports_;
};

}  // namespace scorch::unwind
