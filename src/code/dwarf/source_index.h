// Source lines and inlined functions, from DWARF 2 to 5.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"

namespace scorch::elf {
class ElfFile;
}
namespace scorch::store {
class BinaryStore;
}

namespace scorch::dwarf {

/// A place in a function's source. Its strings live as long as the SourceIndex.
struct SourcePlace {
  /// The linkage name where there is one. It is empty in the outermost frame, whose name comes from the symbol table.
  std::string_view function;
  /// Empty, like a `line` of 0, where the compiler did not say.
  std::string_view file;
  uint32_t line = 0;
};

/// Reads only the units and functions that it is asked about, and nothing before the first question. Damaged DWARF
/// gives fewer answers. Every method may be called from any thread, and threads read different units side by side.
class SourceIndex {
 public:
  /// `store` opens the files that the DWARF refers to, such as the .dwp beside `code_path`. It and `file` must outlive
  /// the index.
  SourceIndex(const elf::ElfFile& file, store::BinaryStore& store, std::string code_path = {});
  ~SourceIndex();

  /// Appends the frames at an address, innermost first, or nothing where DWARF does not cover it. The first frame has
  /// the instruction's line; each later one has the line at which the one before it was inlined.
  void append_frames(LinkAddress address, std::vector<SourcePlace>& frames) const;

  /// Where the function that holds an address (not one inlined into it) is declared, with its name.
  std::optional<SourcePlace> declaration_at(LinkAddress address) const;

  /// What was missing in the lookups so far, such as a .dwo file, and the fix. Empty if nothing was.
  std::string problem() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::dwarf
