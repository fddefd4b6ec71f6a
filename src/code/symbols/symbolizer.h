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

namespace scorch::store {
class BinaryStore;
}

namespace scorch::symbols {

/// The function that holds an address.
struct Symbol {
  /// Still mangled. Empty for stripped code, whose bounds come from its unwind rules.
  std::string_view name;
  /// The function's bounds, in the terms of `CodeAddress::offset`. Code that KSYMBOL announced has a size of 0.
  uint64_t start = 0;
  uint64_t size = 0;
  /// Every offset from the one asked for up to this gives the same answer. It is short of the function's end where
  /// another symbol starts inside it, and 0 where that was not worked out.
  uint64_t same_until = 0;
  /// For a function that is local to one translation unit: the source file that was compiled, if the table tells.
  std::string_view unit;
};

struct SourceFrame {
  /// Still mangled. It is the inlined function; empty in the outermost frame, which is the symbol's own.
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
};

/// The functions that an address may belong to, apart from the one that names it.
struct OtherNames {
  static constexpr size_t most_listed = 3;
  /// Still mangled.
  std::vector<std::string_view> first;
  /// Also counts those that are not listed.
  uint64_t count = 0;

  void add(std::string_view name) {
    if (count++ < most_listed) first.push_back(name);
  }
  bool operator==(const OtherNames&) const = default;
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
  /// What `append_source` has lacked so far, such as a .dwo file, and the fix.
  virtual std::string source_problem() const { return {}; }

  /// For identical code that a linker folded, and for an address that a perf map names more than once.
  virtual OtherNames other_names(const CodeAddress& /*address*/) const { return {}; }

  /// The variable that holds an address. For .bss, give the offset that the address would have if the file's last
  /// mapping went on.
  virtual std::optional<Symbol> data_symbol_at(const CodeAddress& /*address*/) const { return std::nullopt; }
  /// The named functions, by address, with one name for each.
  virtual std::vector<Symbol> all_symbols() const { return {}; }
  /// `symbol_at` can be asked for any offset below this, and not only for those that were sampled.
  virtual uint64_t searchable_size() const { return 0; }
  /// False if `append_source` is sure to find nothing. It reads no DWARF.
  virtual bool may_have_source() const { return true; }
  /// Loads the symbols now, which the first `symbol_at` would do otherwise.
  virtual void load_symbols() const {}
};

/// What is known of the clock that stamped a recording's samples.
struct SampleClock {
  /// Whether it is CLOCK_MONOTONIC, as in jitdump files. If not, an address that held several functions gets no name.
  bool is_monotonic = true;
  /// Nanoseconds since 1970 at its zero, if the recording tells.
  std::optional<Nanoseconds> wall_time_at_zero;
};

class SimpleperfNames;

struct SymbolizerOptions {
  std::string vmlinux;
  std::string kallsyms;
  /// Whether the recording ran on the kernel that runs now, as far as its header tells. A build id overrules it.
  bool same_kernel = true;
  /// The names that the recording carries, which come before any file. They must outlive the Symbolizer.
  Bytes packed_names;
  SampleClock clock;
  /// Null unless simpleperf made the recording.
  std::shared_ptr<const SimpleperfNames> simpleperf_names;
  /// For each module that `is_of_a_runtime`. It must outlive the Symbolizer.
  const ModuleNames* runtime_names = nullptr;
};

/// Whether it stands for the functions of a language, such as "[python]", and not for machine code.
inline bool is_of_a_runtime(const Module& module) {
  return module.kind == ModuleKind::jit && module.path.starts_with('[');
}

class JitNames;

class Symbolizer {
 public:
  Symbolizer(store::BinaryStore& binaries, const SymbolizerOptions& options);
  ~Symbolizer();

  /// Loads a module's symbols on first use. Any thread may call it, and different modules load side by side.
  const ModuleNames& names_for(const Module& module);

  /// When a generation of JIT code appeared.
  Timestamp generation_start(const Module& module, uint32_t generation);
  /// What the files of a JIT runtime say now, whatever the recording carries. Null for other modules.
  const JitNames* jit_names(const Module& module);

  /// For live views: the next `names_for` reads JIT files that have grown. No other call may be under way.
  void refresh();
  /// For live views: frees what belongs to the JIT code of a process that has gone. No other call may be under way.
  void forget_process(Pid pid);

  /// Problems found so far, such as damage in the packed names.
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
