#include "code/symbols/file_names.h"

#include <algorithm>

#include "base/lazy.h"
#include "code/cfi/frame_table.h"
#include "code/elf/decompress.h"
#include "code/symbols/archive_names.h"
#include "code/symbols/elf_symbols.h"
#include "code/symbols/folded_code.h"
#include "code/symbols/go_table.h"
#include "code/symbols/plt_symbols.h"
#include "code/symbols/signal_trampoline.h"
#include "code/symbols/source_lines.h"

namespace scorch::symbols {
namespace {

/// Opens .gnu_debugdata, in which some distributions keep a compressed copy of the symbols that they stripped.
std::unique_ptr<elf::ElfFile> open_mini_debug_info(const elf::ElfFile& code) {
  const auto section = code.section(".gnu_debugdata");
  auto image = section ? elf::decompress_xz(section->bytes) : std::nullopt;
  if (!image) return nullptr;
  auto file = elf::ElfFile::from_bytes(std::move(*image), code.path());
  return file ? std::move(*file) : nullptr;
}

struct SymbolSources {
  std::unique_ptr<elf::ElfFile> mini_debug_info;
  std::vector<ElfSymbolTable> tables;
  std::vector<const elf::SectionHeader*> plt_sections;
  bool is_stripped = false;
  bool may_be_folded = false;
};

SymbolSources gather_symbol_sources(store::BinaryStore& binaries, const Module& module, const elf::ElfFile& code) {
  SymbolSources sources;
  ElfSymbolTable full = ElfSymbolTable::full(code);
  // A file without DWARF may also have lost some of its symbols.
  if (full.empty() || code.find_section(".debug_info") == nullptr) {
    const elf::ElfFile* debug = binaries.separate_debug_file(module);
    if (debug != nullptr && ElfSymbolTable::full(*debug).size() > full.size()) full = ElfSymbolTable::full(*debug);
  }
  if (full.empty()) {
    sources.mini_debug_info = open_mini_debug_info(code);
    if (sources.mini_debug_info) full = ElfSymbolTable::full(*sources.mini_debug_info);
  }
  sources.is_stripped = full.empty();
  sources.may_be_folded = linker_can_fold(code) || linker_can_fold(full.file());
  sources.tables = {full, ElfSymbolTable::dynamic(code)};
  for (const elf::SectionHeader& section : code.headers().sections) {
    if (is_plt_section(section)) sources.plt_sections.push_back(&section);
  }
  return sources;
}

class FileNames final : public ModuleNames {
 public:
  FileNames(store::BinaryStore& binaries, Module module)
      : binaries_(binaries),
        module_(std::move(module)),
        code_(binaries.code_file(module_)),
        lines_(binaries, module_) {}

  std::optional<Symbol> symbol_at(const CodeAddress& address) const override {
    const auto linked = code_ ? code().link_address(FileOffset{address.offset}) : std::nullopt;
    if (!linked) return std::nullopt;
    return in_file_offsets(function_at(raw(*linked)), raw(*linked) - address.offset);
  }

  std::optional<Symbol> data_symbol_at(const CodeAddress& address) const override {
    const auto linked = code_ ? code().data_link_address(FileOffset{address.offset}) : std::nullopt;
    if (!linked) return std::nullopt;
    const ElfSymbols& variables = variables_.get([this] { return ElfSymbols(sources().tables, SymbolUse::data); });
    const auto match = variables.find(raw(*linked));
    return match ? in_file_offsets(match->symbol, raw(*linked) - address.offset) : std::nullopt;
  }

  void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const override {
    const auto linked = code_ ? code().link_address(FileOffset{address.offset}) : std::nullopt;
    if (!linked) return;
    const size_t count = frames.size();
    lines_.append(*linked, frames);
    if (frames.size() == count && go_table()) go_table()->append_source(raw(*linked), frames);
  }

  OtherNames other_names(const CodeAddress& address) const override {
    const auto linked = code_ ? code().link_address(FileOffset{address.offset}) : std::nullopt;
    const auto match = linked && sources().may_be_folded ? functions().find(raw(*linked)) : std::nullopt;
    return match ? functions().folded_into(match->symbol.start) : OtherNames();
  }

  LinkAddress link_address(const CodeAddress& address) const override {
    const auto linked = code_ ? code().link_address(FileOffset{address.offset}) : std::nullopt;
    return linked.value_or(LinkAddress{address.offset});
  }

  std::vector<Symbol> all_symbols() const override {
    if (!code_) return {};
    std::vector<Symbol> linked = functions().all();
    std::erase_if(linked, [this](const Symbol& symbol) { return stub_at(symbol.start).has_value(); });
    linked.insert(linked.end(), stubs().all().begin(), stubs().all().end());
    if (sources().is_stripped && go_table()) {
      for (const Symbol& symbol : go_table()->functions()) {
        if (const auto match = functions().find(symbol.start); !match || !match->states_size) linked.push_back(symbol);
      }
    }
    std::vector<Symbol> symbols;
    for (const Symbol& symbol : linked) {
      const auto offset = code().file_offset(LinkAddress{symbol.start});
      if (offset && !symbol.name.empty()) symbols.push_back({symbol.name, raw(*offset), symbol.size});
    }
    std::ranges::sort(symbols, {}, &Symbol::start);
    return symbols;
  }

  std::string problem() const override {
    if (module_.kind == ModuleKind::vdso) {
      if (!code_) return code_.error().message + ". Run `scorch pack` on the machine that made the recording.";
      return sources().is_stripped ? "the kernel strips its inner functions. Install the kernel's debug package." : "";
    }
    if (!code_) {
      return code_.error().message +
             ". Give a folder with the recorded files with --symfs, or run `scorch pack` where they are.";
    }
    return sources().is_stripped ? "it is stripped. Install its debug package or set DEBUGINFOD_URLS." : "";
  }

  std::string source_problem() const override { return lines_.problem(); }

  uint64_t searchable_size() const override { return code_ ? code().image().size() : 0; }
  bool may_have_source() const override { return code_ && (binaries_.debug_file(module_) != nullptr || go_table()); }

  void load_symbols() const override {
    if (code_) functions();
  }

 private:
  static std::optional<Symbol> in_file_offsets(std::optional<Symbol> symbol, uint64_t link_bias) {
    if (symbol) symbol->start -= link_bias;
    if (symbol && symbol->same_until != 0) symbol->same_until -= link_bias;
    return symbol;
  }

  const elf::ElfFile& code() const { return **code_; }
  const SymbolSources& sources() const {
    return sources_.get([this] { return gather_symbol_sources(binaries_, module_, code()); });
  }
  const ElfSymbols& functions() const {
    return functions_.get([this] { return ElfSymbols(sources().tables, SymbolUse::code); });
  }
  const PltSymbols& stubs() const {
    return stubs_.get([this] { return PltSymbols(code(), functions()); });
  }

  const std::optional<GoTable>& go_table() const {
    return go_table_.get([this] { return GoTable::find(code()); });
  }

  std::optional<Symbol> stub_at(uint64_t address) const {
    for (const elf::SectionHeader* section : sources().plt_sections) {
      if (address - section->address < section->size) return stubs().find(address);
    }
    return std::nullopt;
  }

  /// The nameless function that an unwind rule covers.
  std::optional<Symbol> unwound_function_at(uint64_t address) const {
    const cfi::FrameTable& table = frame_table_.get([this] { return cfi::FrameTable::from_eh_frame(code()); });
    const auto bounds = table.function_at(LinkAddress{address});
    if (!bounds) return std::nullopt;
    return Symbol{.start = raw(bounds->start), .size = raw(bounds->end) - raw(bounds->start)};
  }

  std::optional<Symbol> go_function_at(uint64_t address) const {
    std::optional<Symbol> symbol =
        sources().is_stripped && go_table() ? go_table()->function_at(address) : std::nullopt;
    if (symbol) symbol->same_until = std::min(symbol->start + symbol->size, functions().next_start(address));
    return symbol;
  }

  std::optional<Symbol> trampoline_at(uint64_t address) const {
    std::optional<SignalTrampoline> found = signal_trampoline_at(code(), address);
    if (!found) return std::nullopt;
    const auto own = functions().find(found->entry);
    if (own && own->symbol.start == found->entry) found->symbol.name = own->symbol.name;
    return found->symbol;
  }

  std::optional<Symbol> function_at(uint64_t address) const {
    if (const auto stub = stub_at(address)) return stub;
    const auto match = functions().find(address);
    const bool has_size = match && match->states_size;
    if (const auto symbol = has_size ? std::nullopt : go_function_at(address)) return symbol;
    std::optional<Symbol> symbol = match ? match->symbol : unwound_function_at(address);
    // Looking at the code faults its pages in, which a large stripped program should be spared.
    constexpr uint64_t largest_trampoline = 32;
    if (!has_size && (match || !symbol || symbol->size <= largest_trampoline)) {
      if (const auto trampoline = trampoline_at(address)) return trampoline;
    }
    if (match && !has_size) return bounded_label(match->symbol, address);
    if (symbol) symbol->same_until = std::min(symbol->start + symbol->size, functions().next_start(address));
    return symbol;
  }

  /// Limits a symbol without a size, so that it does not cover code which the unwind tables assign to another function.
  std::optional<Symbol> bounded_label(Symbol label, uint64_t address) const {
    if (const auto own = unwound_function_at(label.start)) {
      label.size = std::min(label.size, own->start + own->size - label.start);
      return address - label.start < label.size ? label : unwound_function_at(address);
    }
    if (const auto other = unwound_function_at(address)) return other;
    // In a stripped file, nothing says how many nameless functions come before the next symbol.
    if (sources().is_stripped && address != label.start) return std::nullopt;
    return label;
  }

  store::BinaryStore& binaries_;
  Module module_;
  Result<const elf::ElfFile*> code_;
  SourceLines lines_;
  Lazy<SymbolSources> sources_;
  Lazy<ElfSymbols> functions_;
  Lazy<ElfSymbols> variables_;
  Lazy<PltSymbols> stubs_;
  Lazy<std::optional<GoTable>> go_table_;
  Lazy<cfi::FrameTable> frame_table_;
};

}  // namespace

std::unique_ptr<ModuleNames> names_from_file(store::BinaryStore& binaries, const Module& module) {
  if (binaries.may_be_archive(module)) return names_from_archive(binaries, module);
  return std::make_unique<FileNames>(binaries, module);
}

}  // namespace scorch::symbols
