#include "code/symbols/function_offsets.h"

#include <elf.h>

#include <set>

#include "code/symbols/elf_symbol_table.h"
#include "code/symbols/signature.h"
#include "code/symbols/symbolizer.h"
#include "perf/kernel/spelling.h"

namespace scorch::symbols {
namespace {

/// The symbol without what marks a version or a specialised copy. Empty for a part that the compiler split off, which
/// is entered only from the function itself.
std::string_view original_of(std::string_view symbol) {
  for (const std::string_view part : {".cold", ".part."}) {
    if (symbol.find(part) != std::string_view::npos) return {};
  }
  for (const std::string_view suffix : {"@", ".constprop.", ".isra.", ".lto_priv.", ".llvm."}) {
    symbol = symbol.substr(0, symbol.find(suffix));
  }
  return symbol;
}

/// `plain` is the demangled name, without parameters.
bool goes_by(std::string_view name, std::string_view symbol, const std::string& plain) {
  if (name == symbol || name == plain) return true;
  if (plain.starts_with(name) && plain[name.size()] == '<' && plain.ends_with('>')) return true;
  return name.starts_with(plain + '(') && signature_of(symbol).text.ends_with(name);
}

}  // namespace

Result<std::vector<FileOffset>> function_offsets(const std::string& path, std::string_view name) {
  SCORCH_ASSIGN(FileDescriptor descriptor, open_regular_file(path));
  SCORCH_ASSIGN(const auto file, elf::ElfFile::open(std::move(descriptor), path));
  std::set<FileOffset> offsets;
  std::vector<std::string> others;
  for (const ElfSymbolTable& table : {ElfSymbolTable::full(*file), ElfSymbolTable::dynamic(*file)}) {
    for (size_t index = 0; index < table.size(); ++index) {
      const ElfSymbol symbol = table[index];
      if ((symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC) || symbol.section_index == SHN_UNDEF) continue;
      const std::string_view original = table.name(symbol) == name ? name : original_of(table.name(symbol));
      if (original.empty() || !goes_by(name, original, others.emplace_back(demangled(original)))) continue;
      if (symbol.type == STT_GNU_IFUNC) {
        return fail("{} in {} only picks one of several versions for the processor, so a probe would miss its calls",
                    name, path);
      }
      if (const auto offset = file->file_offset(LinkAddress{symbol.value})) offsets.insert(*offset);
    }
  }
  if (!offsets.empty()) return std::vector(offsets.begin(), offsets.end());
  const std::string hint = kernel::spelling_hint(name, others);
  return fail("{} has no function '{}'.{}", path, name,
              hint.empty() ? " It may be inlined, in a library, or stripped from the file." : hint);
}

}  // namespace scorch::symbols
