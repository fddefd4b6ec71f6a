#include "sources/runtimes/python/binary.h"

#include <elf.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "code/symbols/elf_symbol_table.h"
#include "sources/runtimes/python/versions.h"

namespace scorch::runtimes::python {
namespace {

using symbols::ElfSymbol;
using symbols::ElfSymbolTable;
/// The names point into the file.
using PythonSymbols = std::map<std::string_view, ElfSymbol>;

PythonSymbols python_symbols(const ElfSymbolTable& table) {
  PythonSymbols found;
  for (size_t index = 0; index < table.size(); ++index) {
    const ElfSymbol symbol = table[index];
    if (symbol.section_index == SHN_UNDEF) continue;
    const std::string_view name = table.name(symbol);
    if (name.starts_with("Py") || name.starts_with("_Py")) found.emplace(name, symbol);
  }
  return found;
}

/// The 11 of 3.11, or 0 for any version before 3.9.
unsigned minor_version_of(const elf::ElfFile& file, const PythonSymbols& symbols) {
  if (const auto version = symbols.find("Py_Version"); version != symbols.end()) {
    ByteCursor cursor = file.headers().encoding.cursor(file.bytes_at(LinkAddress{version->second.value}));
    return (file.headers().encoding.word(cursor) >> 16) & 0xff;
  }
  // Earlier versions have no such constant. Each of these functions came with its version.
  if (symbols.contains("PyIter_Send")) return 10;
  return symbols.contains("PyFrame_GetCode") ? 9 : 0;
}

/// A stripped file has no name for this part, but it is where most conditional jumps out of the function lead. Bytes
/// that only look like such a jump lead anywhere.
std::optional<cfi::FunctionBounds> cold_part_of(const elf::ElfFile& file, const ElfSymbol& function) {
  constexpr size_t jump_size = 6;
  constexpr size_t least_jumps = 8;
  if (file.architecture() != Architecture::x86_64) return std::nullopt;
  const Bytes code = elf::bytes_within(file.bytes_at(LinkAddress{function.value}), 0, function.size);
  std::vector<uint64_t> targets;
  for (size_t at = 0; at + jump_size <= code.size(); ++at) {
    if (code[at] != 0x0f || (code[at + 1] & 0xf0) != 0x80) continue;
    const uint64_t target = at + jump_size + static_cast<uint64_t>(int64_t{load_unaligned<int32_t>(&code[at + 2])});
    if (target >= code.size()) targets.push_back(function.value + target);
  }
  if (targets.size() < least_jumps) return std::nullopt;
  std::ranges::sort(targets);
  return cfi::FrameTable::from_eh_frame(file).function_at(LinkAddress{targets[targets.size() / 2]});
}

}  // namespace

Result<std::optional<Binary>> examine_binary(const elf::ElfFile& file) {
  // An interpreter exports its symbols for extensions, unless it was linked to load none. The full table of any other
  // program is too large to search.
  PythonSymbols symbols = python_symbols(ElfSymbolTable::dynamic(file));
  if (symbols.empty() && base_name(file.path()).starts_with("python")) {
    symbols = python_symbols(ElfSymbolTable::full(file));
  }
  const auto evaluator = symbols.find("_PyEval_EvalFrameDefault");
  if (evaluator == symbols.end() && !symbols.contains("PyEval_EvalFrameEx")) return std::nullopt;

  const unsigned minor_version = minor_version_of(file, symbols);
  const auto runtime = symbols.find("_PyRuntime");
  // A build that traces references has two more words in every object.
  const bool is_usual = file.headers().encoding.is_64_bit && file.architecture() == host_architecture &&
                        (minor_version >= 13 || !symbols.contains("_Py_ForgetReference"));
  std::optional<scorch_python_layout> layout;
  if (is_usual && evaluator != symbols.end() && runtime != symbols.end()) {
    layout = layout_of(minor_version, file.bytes_at(LinkAddress{runtime->second.value}));
  }
  if (!layout) {
    return fail(
        "it is {}, and scorch reads the frames of the usual 64-bit builds of CPython 3.9 to 3.14. Run the program with "
        "one of those, or add --no-runtimes to silence this.",
        minor_version != 0 ? fmt::format("a build of Python 3.{}", minor_version) : "a Python older than 3.9");
  }

  const ElfSymbol& function = evaluator->second;
  Binary binary{*layout, LinkAddress{runtime->second.value}};
  binary.evaluator.push_back({LinkAddress{function.value}, LinkAddress{function.value + function.size}});
  if (const auto cold = cold_part_of(file, function)) binary.evaluator.push_back(*cold);
  return binary;
}

}  // namespace scorch::runtimes::python
