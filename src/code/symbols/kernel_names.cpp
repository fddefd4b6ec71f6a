#include "code/symbols/kernel_names.h"

#include <fcntl.h>

#include "base/text.h"
#include "base/time_namespace.h"
#include "code/symbols/source_lines.h"

namespace scorch::symbols {
namespace {

constexpr std::string_view give_kernel_symbols = "Give its vmlinux with -k, or a copy of its kallsyms with --kallsyms.";
constexpr std::string_view unhide_addresses =
    "Run as root, or set the sysctls kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1.";

/// From a line of /proc/modules: name, size, users, dependents, state, address.
std::optional<uint64_t> module_load_address(std::string_view modules, std::string_view name) {
  for (const std::string_view line : split(modules, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() >= 6 && fields[0] == name) return parse_integer<uint64_t>(fields[5], 16);
  }
  return std::nullopt;
}

/// How far a table's addresses lie above the recorded ones. `Symbols` is a Kallsyms or an ElfSymbols.
template <class Symbols>
Result<uint64_t> kaslr_shift(const Symbols& symbols, const Module& module, const std::string& path,
                             bool may_be_unmoved) {
  if (raw(module.anchor_address) == 0 || module.anchor_symbol.empty()) {
    if (may_be_unmoved) return 0;
    return fail("its addresses were hidden from the recorder, so where it lay is unknown. {}", unhide_addresses);
  }
  const auto address = symbols.address_of(module.anchor_symbol);
  if (!address) return fail("{} has no symbol {}. {}", path, module.anchor_symbol, give_kernel_symbols);
  return *address - raw(module.anchor_address);
}

/// Code that the kernel announced with KSYMBOL: one function, whose name came with it.
class AnnouncedCode final : public ModuleNames {
 public:
  explicit AnnouncedCode(const Module& module) : name_(module.anchor_symbol), start_(raw(module.anchor_address)) {}

  std::optional<Symbol> symbol_at(const CodeAddress& /*address*/) const override { return Symbol{name_, start_, 0}; }
  void append_source(const CodeAddress& /*address*/, std::vector<SourceFrame>& /*frames*/) const override {}
  LinkAddress link_address(const CodeAddress& address) const override { return LinkAddress{address.offset}; }
  std::string problem() const override { return {}; }
  std::vector<Symbol> all_symbols() const override { return {Symbol{name_, start_, 0}}; }

 private:
  std::string name_;
  uint64_t start_;
};

}  // namespace

/// One source of symbols, moved to the addresses of the recording.
class KernelSources::Table {
 public:
  Table(const Kallsyms& kallsyms, uint64_t shift) : kallsyms_(&kallsyms), shift_(shift) {}
  Table(const KallsymsTable& module, uint64_t shift) : module_(&module), shift_(shift) {}
  Table(const elf::ElfFile& file, uint64_t shift) : image_(std::make_unique<Image>(file)), shift_(shift) {}

  static Result<Table> of_kernel_image(const elf::ElfFile& file, const Module& module, bool may_be_unmoved) {
    Table table(file, 0);
    SCORCH_ASSIGN(table.shift_, kaslr_shift(table.image_->functions, module, file.path(), may_be_unmoved));
    return table;
  }

  uint64_t shift() const { return shift_; }

  std::optional<Symbol> find(uint64_t address, SymbolUse use) const {
    std::optional<Symbol> symbol = find_unmoved(address + shift_, use);
    if (symbol) symbol->start -= shift_;
    return symbol;
  }

  std::vector<Symbol> functions() const {
    std::vector<Symbol> symbols;
    if (kallsyms_ != nullptr) symbols = kallsyms_->functions();
    if (module_ != nullptr) module_->append_functions(symbols);
    if (image_) symbols = image_->functions.all();
    for (Symbol& symbol : symbols) {
      symbol.start -= shift_;
    }
    return symbols;
  }

 private:
  struct Image {
    explicit Image(const elf::ElfFile& file) : table(ElfSymbolTable::full(file)), functions({table}, SymbolUse::code) {}

    ElfSymbolTable table;
    ElfSymbols functions;
    Lazy<ElfSymbols> variables;
  };

  std::optional<Symbol> find_unmoved(uint64_t address, SymbolUse use) const {
    if (kallsyms_ != nullptr) return kallsyms_->find(address, use);
    if (module_ != nullptr) return module_->find(address, use);
    const auto load_variables = [this] { return ElfSymbols({image_->table}, SymbolUse::data); };
    const ElfSymbols& symbols = use == SymbolUse::code ? image_->functions : image_->variables.get(load_variables);
    const auto match = symbols.find_closest(address);
    return match ? std::optional(match->symbol) : std::nullopt;
  }

  const Kallsyms* kallsyms_ = nullptr;
  const KallsymsTable* module_ = nullptr;
  std::unique_ptr<Image> image_;
  uint64_t shift_;
};

class KernelSources::Names final : public ModuleNames {
 public:
  Names(KernelSources& sources, Module module)
      : sources_(sources), module_(std::move(module)), lines_(sources.binaries_, module_) {}

  std::optional<Symbol> symbol_at(const CodeAddress& address) const override {
    return table() ? table()->find(address.offset, SymbolUse::code) : std::nullopt;
  }

  std::optional<Symbol> data_symbol_at(const CodeAddress& address) const override {
    return table() ? table()->find(address.offset, SymbolUse::data) : std::nullopt;
  }

  void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const override {
    if (module_.kind == ModuleKind::kernel && lines_.exist() && image()) lines_.append(link_address(address), frames);
  }

  LinkAddress link_address(const CodeAddress& address) const override {
    const bool has_image = module_.kind == ModuleKind::kernel && image();
    return LinkAddress{address.offset + (has_image ? image()->shift() : 0)};
  }

  std::vector<Symbol> all_symbols() const override { return table() ? table()->functions() : std::vector<Symbol>(); }
  std::string problem() const override { return table() ? "" : table().error().message; }
  void load_symbols() const override { table(); }

  std::string source_problem() const override {
    const Result<Table>* tried = image_.if_made();
    if (tried != nullptr && !*tried && !sources_.vmlinux_path_.empty()) return tried->error().message;
    return lines_.problem();
  }

 private:
  const Result<Table>& image() const {
    return image_.get([this] { return sources_.kernel_from_image(module_); });
  }

  const Result<Table>& table() const {
    if (module_.kind != ModuleKind::kernel) return table_.get([this] { return sources_.module_table(module_); });
    // As in perf, vmlinux is preferred to kallsyms unless the user gave --kallsyms. It is also much quicker to read.
    if (sources_.kallsyms_path_.empty() && image()) return image();
    return table_.get([this] { return sources_.kernel_table(module_); });
  }

  KernelSources& sources_;
  Module module_;
  SourceLines lines_;
  Lazy<Result<Table>> image_;
  Lazy<Result<Table>> table_;
};

KernelSources::KernelSources(store::BinaryStore& binaries, const SymbolizerOptions& options, RunningKernel running)
    : binaries_(binaries),
      vmlinux_path_(options.vmlinux),
      kallsyms_path_(options.kallsyms),
      same_kernel_(options.same_kernel),
      running_(std::move(running)) {
  if (!vmlinux_path_.empty()) binaries_.use_kernel_image(vmlinux_path_);
}

std::unique_ptr<ModuleNames> KernelSources::names_for(const Module& module) {
  if (module.kind == ModuleKind::kernel_module && !module.anchor_symbol.empty()) {
    return std::make_unique<AnnouncedCode>(module);
  }
  return std::make_unique<Names>(*this, module);
}

bool KernelSources::recorded_on_running_kernel() const {
  return same_kernel_ && binaries_.options().same_machine;
}

bool KernelSources::recorded_since_boot() const {
  const Nanoseconds booted_at = boot_time();
  return recorded_on_running_kernel() && binaries_.options().recorded_at.value_or(booted_at) >= booted_at;
}

Result<const Kallsyms*> KernelSources::kallsyms_at(const std::string& path) {
  const auto& kallsyms = kallsyms_.get(path, [&]() -> Result<std::unique_ptr<Kallsyms>> {
    // A path that the user gave may be a pipe, so it need not be a regular file.
    SCORCH_ASSIGN(FileDescriptor file, path == kallsyms_path_ ? open_file(path, O_RDONLY) : open_regular_file(path));
    return Kallsyms::read(std::move(file), path);
  });
  if (kallsyms) return kallsyms->get();
  return fail("{}. {}", kallsyms.error().message, path == kallsyms_path_ ? give_kernel_symbols : unhide_addresses);
}

Result<KernelSources::Table> KernelSources::kernel_from_kallsyms(const Module& module, const std::string& path,
                                                                 bool may_be_unmoved) {
  SCORCH_ASSIGN(const Kallsyms* kallsyms, kallsyms_at(path));
  SCORCH_ASSIGN(const uint64_t shift, kaslr_shift(*kallsyms, module, path, may_be_unmoved));
  return Table(*kallsyms, shift);
}

Result<KernelSources::Table> KernelSources::kernel_from_running(const Module& module) {
  const BuildId running = running_.build_id();
  const bool by_id = !running.empty() && !module.build_id.empty();
  if (by_id ? !running.matches(module.build_id) : !recorded_on_running_kernel()) {
    return fail("the recording is of another kernel than the one that runs here. {}", give_kernel_symbols);
  }
  return kernel_from_kallsyms(module, running_.kallsyms_path, recorded_since_boot());
}

Result<KernelSources::Table> KernelSources::kernel_from_image(const Module& module) {
  const auto code = binaries_.code_file(module);
  if (!code && !vmlinux_path_.empty()) return fail("{}. {}", code.error().message, give_kernel_symbols);
  const elf::ElfFile* file = code.value_or(nullptr);
  if (file == nullptr || ElfSymbolTable::full(*file).empty()) file = binaries_.separate_debug_file(module);
  if (file == nullptr) return fail("no vmlinux with symbols was found. {}", give_kernel_symbols);
  return Table::of_kernel_image(*file, module, !vmlinux_path_.empty());
}

Result<KernelSources::Table> KernelSources::kernel_table(const Module& module) {
  if (!kallsyms_path_.empty()) return kernel_from_kallsyms(module, kallsyms_path_, true);
  auto running = kernel_from_running(module);
  if (running) return running;
  for (const std::string& path : binaries_.cached_kallsyms_paths(module.build_id)) {
    if (auto cached = kernel_from_kallsyms(module, path, false)) return cached;
  }
  // A kernel's debug file is very large, so it is downloaded only when every local source has failed.
  if (const elf::ElfFile* file = binaries_.debug_file_by_id(module.build_id)) {
    return Table::of_kernel_image(*file, module, false);
  }
  return running;
}

Result<KernelSources::Table> KernelSources::module_from_running(const Module& module) {
  std::string_view name = module.name;
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  const BuildId running = running_.module_build_id(name);
  const bool by_id = !running.empty() && !module.build_id.empty();
  if (by_id ? !running.matches(module.build_id) : !recorded_on_running_kernel()) {
    return fail("the recorded build of it is not loaded here. Give a copy of its kernel's kallsyms with --kallsyms.");
  }

  SCORCH_ASSIGN(const Kallsyms* kallsyms, kallsyms_at(running_.kallsyms_path));
  const KallsymsTable* table = kallsyms->module(module.name);
  const auto address = module_load_address(read_file(running_.modules_path).value_or(""), name);
  if (table == nullptr || !address) return fail("it is no longer loaded. Load it again.");
  if (*address == 0 || raw(module.anchor_address) == 0) return fail("its address is hidden. {}", unhide_addresses);
  // A module lands somewhere else each time that it is loaded.
  return Table(*table, *address - raw(module.anchor_address));
}

Result<KernelSources::Table> KernelSources::module_table(const Module& module) {
  if (!kallsyms_path_.empty()) {
    SCORCH_ASSIGN(const Kallsyms* kallsyms, kallsyms_at(kallsyms_path_));
    const KallsymsTable* table = kallsyms->module(module.name);
    if (table == nullptr) return fail("{} does not list it. Copy kallsyms while it is loaded.", kallsyms_path_);
    return Table(*table, 0);
  }
  auto running = module_from_running(module);
  if (running || raw(module.anchor_address) == 0) return running;
  for (const elf::ElfFile* file :
       {binaries_.separate_debug_file(module), binaries_.code_file(module).value_or(nullptr)}) {
    if (file != nullptr && !ElfSymbolTable::full(*file).empty()) return Table(*file, -raw(module.anchor_address));
  }
  return running;
}

}  // namespace scorch::symbols
