// The table that Go's runtime keeps for its own tracebacks, which stripping leaves in place. Its layout is that of
// `pcHeader`, `moduledata`, `_func` and `inlinedCall` in Go's src/runtime.
#pragma once

#include <optional>
#include <vector>

#include "code/symbols/go_image.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// What unwinding needs to know of one instruction, and of the function around it.
struct GoFrame {
  std::string_view function;
  uint64_t start = 0;
  uint64_t code_size = 0;
  /// How far the stack pointer has moved since the function's first instruction.
  uint32_t size = 0;
  bool is_assembly = false;
  /// The function also sets the stack pointer in ways that `size` does not follow.
  bool writes_stack_pointer = false;
};

/// The functions, frames, lines and inlined calls of a program built by Go 1.16 or later. Addresses are link addresses.
/// Any thread may look.
class GoTable {
 public:
  /// Nothing if the file has no such table, or one that disagrees with the runtime's description of the program.
  /// `file` must outlive the table.
  static std::optional<GoTable> find(const elf::ElfFile& file);

  std::optional<Symbol> function_at(uint64_t address) const;
  std::vector<Symbol> functions() const;
  std::optional<GoFrame> frame_at(uint64_t address) const;
  /// As `ModuleNames::append_source`.
  void append_source(uint64_t address, std::vector<SourceFrame>& frames) const;

 private:
  /// Each layout is named after the first release that wrote it.
  enum class Layout : uint8_t { go_1_16, go_1_18, go_1_20 };
  struct Function;
  struct InlinedCall;
  struct TableRow;

  explicit GoTable(const elf::ElfFile& file) : image_(file) {}
  bool read_header(uint64_t address);
  bool read_module_data(uint64_t address);
  bool inlined_calls_are_sound() const;

  uint64_t start_of(size_t index) const;
  std::optional<Function> function(size_t index) const;
  std::optional<Function> function_around(uint64_t address) const;
  Symbol symbol_of(const Function& function) const;
  TableRow row_at(uint32_t table, uint64_t offset) const;
  std::string_view file_at(const Function& function, uint64_t offset) const;
  std::optional<InlinedCall> inlined_call(const Function& function, uint32_t index) const;

  GoImage image_;
  Layout layout_ = Layout::go_1_20;
  /// Distances between instructions are stored in units of this many bytes.
  uint8_t instruction_unit_ = 1;
  size_t function_count_ = 0;
  uint64_t names_address_ = 0;
  uint64_t functions_address_ = 0;
  Bytes names_;
  Bytes unit_files_;
  Bytes file_names_;
  Bytes value_tables_;
  Bytes functions_;
  /// From Go 1.18 on, functions and their lists of inlined calls are stored as offsets from these two.
  uint64_t text_address_ = 0;
  std::optional<uint64_t> function_data_address_;
};

}  // namespace scorch::symbols
