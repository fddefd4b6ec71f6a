#pragma once

#include <memory>
#include <optional>

#include "code/store/jit_files.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// The names of one process's generated code, from its jitdump file and its perf map.
///
/// A generation above 0 is one piece of code in the jitdump file. The generation at an address and a time is, of those
/// that cover the address, the highest whose `generation_start` is not after that time, or else 0.
class JitNames final : public ModuleNames {
 public:
  /// Reads the files. `files` must outlive this.
  JitNames(const store::JitFiles& files, Module module, SampleClock clock = {});
  ~JitNames() override;

  std::optional<Symbol> symbol_at(const CodeAddress& address) const override;
  void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const override;
  LinkAddress link_address(const CodeAddress& address) const override;
  uint32_t generation_at(RuntimeAddress address, Timestamp time) const override;
  OtherNames other_names(const CodeAddress& address) const override;
  /// Never empty, since code can always be missing from the files: show it only where samples have no name.
  std::string problem() const override;

  Timestamp generation_start(uint32_t generation) const;
  /// The instructions of the whole function at an address. Empty without a jitdump file.
  ByteBuffer code_of(const CodeAddress& address) const;

  /// Reads what the files have gained. Generations and strings stay valid. No other call may be under way. `module` is
  /// the same process's, which may have gained a jitdump file.
  void refresh(const Module& module);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::symbols
