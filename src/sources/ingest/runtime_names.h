#pragma once

#include "code/process/runtime_codes.h"
#include "code/symbols/symbolizer.h"

namespace scorch::ingest {

/// Names the frames of all runtimes, from the recording's own records.
class RuntimeNames final : public symbols::ModuleNames {
 public:
  explicit RuntimeNames(const process::RuntimeCodes& codes) : codes_(codes) {}

  std::optional<symbols::Symbol> symbol_at(const CodeAddress& address) const override {
    const Codes::Function* function = codes_.function_at(address);
    if (function == nullptr) return std::nullopt;
    const uint64_t start = address.offset - Codes::line_at(address);
    return symbols::Symbol{.name = function->name,
                           .start = start,
                           .size = Codes::lines_per_function,
                           .same_until = start + Codes::lines_per_function,
                           .unit = function->unit};
  }

  void append_source(const CodeAddress& address, std::vector<symbols::SourceFrame>& frames) const override {
    const Codes::Function* function = codes_.function_at(address);
    if (function == nullptr || function->file.empty()) return;
    frames.push_back({.file = function->file, .line = Codes::line_at(address)});
  }

  LinkAddress link_address(const CodeAddress& address) const override { return LinkAddress{address.offset}; }
  std::string problem() const override { return {}; }

 private:
  using Codes = process::RuntimeCodes;
  const Codes& codes_;
};

}  // namespace scorch::ingest
