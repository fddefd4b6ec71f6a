#include "code/symbols/simpleperf_names.h"

#include <algorithm>

namespace scorch::symbols {
namespace {

using perfdata::SimpleperfFile;

/// `bias` is what turns a `CodeAddress::offset` into one of the file's addresses.
std::optional<Symbol> carried_symbol_at(const SimpleperfFile& file, uint64_t offset, uint64_t bias) {
  const auto above = std::ranges::upper_bound(file.symbols, offset + bias, {}, &SimpleperfFile::Symbol::address);
  if (above == file.symbols.begin()) return std::nullopt;
  const SimpleperfFile::Symbol& symbol = *std::prev(above);
  if (offset + bias - symbol.address >= symbol.size) return std::nullopt;
  // Android puts this before every name in its dynamic linker, where it would prevent demangling.
  constexpr std::string_view linker_prefix = "__dl_";
  const std::string_view name = symbol.name.substr(symbol.name.starts_with(linker_prefix) ? linker_prefix.size() : 0);
  return Symbol{.name = name, .start = symbol.address - bias, .size = symbol.size};
}

/// Nothing where the recording does not say how the file's addresses relate to the module's.
std::optional<uint64_t> carried_bias(const SimpleperfFile& file, const Module& module) {
  switch (file.kind) {
    case SimpleperfFile::Kind::elf:
      if (!module.uses_file_offsets() || !file.code_offset) return std::nullopt;
      return file.code_address - *file.code_offset;
    case SimpleperfFile::Kind::kernel_module:
      return file.code_address - file.code_offset.value_or(0) - raw(module.anchor_address);
    case SimpleperfFile::Kind::dex:
      return 0;
    default:
      return std::nullopt;
  }
}

}  // namespace

class SimpleperfNames::Names final : public ModuleNames {
 public:
  Names(const SimpleperfNames& carried, std::unique_ptr<ModuleNames> files, const Module& module)
      : carried_(carried), files_(std::move(files)), module_(module) {
    const auto found = carried.files_.find(module.path);
    if (found == carried.files_.end()) return;
    if (const std::optional<uint64_t> bias = carried_bias(found->second, module)) {
      file_ = &found->second;
      bias_ = *bias;
    }
  }

  std::optional<Symbol> symbol_at(const CodeAddress& address) const override {
    std::optional<Symbol> from_files = files_->symbol_at(address);
    if (from_files && !from_files->name.empty()) return from_files;
    std::optional<Symbol> symbol = file_ != nullptr ? carried_symbol_at(*file_, address.offset, bias_) : std::nullopt;
    if (!symbol && module_.in_kernel()) symbol = carried_.kernel_symbol_at(module_, address.offset);
    if (from_files) from_files->same_until = 0;
    return symbol ? symbol : from_files;
  }

  LinkAddress link_address(const CodeAddress& address) const override {
    const bool is_elf = file_ != nullptr && file_->kind == SimpleperfFile::Kind::elf;
    const bool has_binary = files_->searchable_size() != 0;
    return is_elf && !has_binary ? LinkAddress{address.offset + bias_} : files_->link_address(address);
  }

  void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const override {
    files_->append_source(address, frames);
  }
  std::optional<Symbol> data_symbol_at(const CodeAddress& address) const override {
    return files_->data_symbol_at(address);
  }
  OtherNames other_names(const CodeAddress& address) const override { return files_->other_names(address); }
  std::string problem() const override { return files_->problem(); }
  std::string source_problem() const override { return files_->source_problem(); }
  std::vector<Symbol> all_symbols() const override { return files_->all_symbols(); }
  bool may_have_source() const override { return files_->may_have_source(); }
  void load_symbols() const override { files_->load_symbols(); }

 private:
  const SimpleperfNames& carried_;
  std::unique_ptr<ModuleNames> files_;
  Module module_;
  const SimpleperfFile* file_ = nullptr;
  uint64_t bias_ = 0;
};

std::shared_ptr<const SimpleperfNames> SimpleperfNames::of(const perfdata::Features& features) {
  auto names = std::make_shared<SimpleperfNames>();
  std::vector<SimpleperfFile> files;
  for (const auto& [feature, section] : features.sections) {
    if (feature == perfdata::simpleperf_meta_feature) {
      const ByteBuffer& copy = names->sections_[feature] = section;
      names->kallsyms_text_ = perfdata::simpleperf_meta_value(copy, perfdata::simpleperf_kallsyms_key);
    } else if (feature == perfdata::simpleperf_files_feature || feature == perfdata::simpleperf_files2_feature) {
      // The reader has already reported any damage.
      perfdata::decode_simpleperf_files(feature, names->sections_[feature] = section, files);
    }
  }
  for (SimpleperfFile& file : files) {
    std::ranges::stable_sort(file.symbols, {}, &SimpleperfFile::Symbol::address);
    const std::string_view path = file.path;
    names->files_.try_emplace(path, std::move(file));
  }
  return names->files_.empty() && names->kallsyms_text_.empty() ? nullptr : names;
}

std::unique_ptr<ModuleNames> SimpleperfNames::added_to(std::unique_ptr<ModuleNames> files, const Module& module) const {
  return std::make_unique<Names>(*this, std::move(files), module);
}

std::optional<Symbol> SimpleperfNames::kernel_symbol_at(const Module& module, uint64_t address) const {
  // The kernel's list has run-time addresses, and also holds the functions of modules, as "name [module]".
  if (const auto kernel = files_.find("[kernel.kallsyms]"); kernel != files_.end()) {
    if (std::optional<Symbol> symbol = carried_symbol_at(kernel->second, address, 0)) {
      symbol->name = symbol->name.substr(0, symbol->name.find(" ["));
      return symbol;
    }
  }
  const std::unique_ptr<Kallsyms>& kallsyms = kallsyms_.get([this] { return Kallsyms::from_text(kallsyms_text_); });
  if (!kallsyms) return std::nullopt;
  if (module.kind == ModuleKind::kernel) return kallsyms->find(address, SymbolUse::code);
  const KallsymsTable* table = kallsyms->module(module.name);
  return table != nullptr ? table->find(address, SymbolUse::code) : std::nullopt;
}

}  // namespace scorch::symbols
