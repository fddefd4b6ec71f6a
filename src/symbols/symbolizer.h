// From addresses to names. Strings that come out of here live as long as the Symbolizer.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/module.h"
#include "base/parallel.h"
#include "base/result.h"

namespace scorch::binary {
class BinaryStore;
}

namespace scorch::symbols {

/// The function that holds an address.
struct Symbol {
  /// Still mangled. Empty for stripped code, whose bounds come from its unwind rules.
  std::string_view name;
  /// The function's bounds, in the terms of `CodeAddress::offset`.
  uint64_t start = 0;
  uint64_t size = 0;
};

struct SourceFrame {
  /// Still mangled. It is the inlined function; empty in the outermost frame, which is the symbol's own.
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
};

/// The names of one module. Every method may be called from any thread.
class ModuleNames {
 public:
  virtual ~ModuleNames() = default;

  virtual std::optional<Symbol> symbol_at(const CodeAddress& address) const = 0;
  /// Appends the frames at an address, innermost first, or nothing where no line is known. DWARF is first read here.
  /// Fastest when one thread's addresses ascend.
  virtual void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const = 0;
  /// The address that objdump would show; the offset itself where that is not known.
  virtual LinkAddress link_address(const CodeAddress& address) const = 0;
  /// `CodeAddress::generation` for JIT code that ran at `time`.
  virtual uint32_t generation_at(RuntimeAddress /*address*/, Timestamp /*time*/) const { return 0; }
  /// Why names are missing, and the fix, to follow "libfoo.so has no names: ". Empty if nothing is amiss.
  virtual std::string problem() const = 0;
};

struct SymbolizerOptions {
  std::string vmlinux;
  std::string kallsyms;
  /// Whether the recording ran on the kernel that runs now, as far as its header tells. A build id overrules it.
  bool same_kernel = true;
  /// The names that the recording carries, which come before any file. They must outlive the Symbolizer.
  Bytes packed_names;
};

class Symbolizer {
 public:
  Symbolizer(binary::BinaryStore& binaries, SymbolizerOptions options);
  ~Symbolizer();

  /// Loads a module's symbols on first use. Any thread may call it, and different modules load side by side.
  const ModuleNames& names_for(const Module& module);

  /// For live views: the next `names_for` reads JIT files that have grown. No other call may be under way.
  void refresh();
  /// For live views: frees what belongs to the JIT code of a process that has gone. No other call may be under way.
  void forget_process(Pid pid);

  /// Such as damage in the packed names.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// As perf shows it: C++ without parameters, Rust without the hash. Other names come back as they are.
std::string demangled(std::string_view name);

/// The symbols, inlined frames and lines of `addresses`, as `SymbolizerOptions::packed_names` takes them.
ByteBuffer pack_names(Symbolizer& symbolizer, const Modules& modules, std::span<const CodeAddress> addresses,
                      WorkerPool& pool);

}  // namespace scorch::symbols
