#include "code/unwind/unwinder.h"

#include <mutex>
#include <optional>

#include "base/hash_map.h"
#include "code/process/locator.h"
#include "code/store/binary_store.h"
#include "code/unwind/walker.h"

namespace scorch::unwind {

uint64_t needed_registers(Architecture architecture) {
  const Abi* abi = abi_of(architecture);
  if (abi == nullptr) return 0;
  // All general registers: a prologue or a piece of assembly can keep its CFA or return address in any of them.
  uint64_t mask = 0;
  for (size_t bit = 0; bit < abi->sampled_registers.size(); ++bit) {
    if (abi->sampled_registers[bit] != Abi::no_register) mask |= uint64_t{1} << bit;
  }
  return mask;
}

std::optional<uint64_t> sampled_stack_pointer(Architecture architecture, const records::SampledRegisters& registers) {
  const Abi* abi = abi_of(architecture);
  if (abi == nullptr || registers.abi != PERF_SAMPLE_REGS_ABI_64) return std::nullopt;
  const Recovered pointer = by_dwarf_number(*abi, registers).get(abi->stack_pointer);
  return pointer ? std::optional(*pointer) : std::nullopt;
}

struct RuleLibrary::State {
  explicit State(store::BinaryStore& store) : binaries(store) {}

  const FileRules* rules_of(const Module& module) {
    const Result<const elf::ElfFile*> file = binaries.code_file(module);
    if (!file) return nullptr;
    const std::lock_guard lock(mutex);
    std::unique_ptr<FileRules>& rules = files[*file];
    if (!rules) rules = std::make_unique<FileRules>(**file, [this, module] { return binaries.debug_file(module); });
    return rules.get();
  }

  store::BinaryStore& binaries;
  std::mutex mutex;
  HashMap<const elf::ElfFile*, std::unique_ptr<FileRules>> files;
};

RuleLibrary::RuleLibrary(store::BinaryStore& binaries) : state_(std::make_unique<State>(binaries)) {}
RuleLibrary::~RuleLibrary() = default;

struct Unwinder::State : CodeMap {
  State(RuleLibrary::State& shared, Architecture architecture) : library(shared), abi(abi_of(architecture)) {}

  CodeRegion region_at(RuntimeAddress address) override {
    const process::Mapping& mapping = locator->user_mapping(address);
    return {mapping, mapping.executable ? rules_of(mapping) : nullptr};
  }

  const FileRules* rules_of(const process::Mapping& mapping) {
    if (raw(mapping.module) >= modules.size()) modules.resize(raw(mapping.module) + 1);
    std::optional<ModuleRules>& known = modules[mapping.module];
    if (known && !known->is_archive) return known->rules;

    const Module& module = locator->machine().modules()[mapping.module];
    if (!known) {
      const bool is_archive = library.binaries.may_be_archive(module);
      known = {module.uses_file_offsets() && !is_archive ? library.rules_of(module) : nullptr, is_archive};
      if (!is_archive) return known->rules;
    }
    const uint64_t offset = mapping.start - mapping.bias;
    const auto [entry, is_new] = members.try_emplace(CodeAddress{offset, mapping.module});
    if (is_new) {
      const std::optional<Module> member = library.binaries.archive_member(module, FileOffset{offset});
      entry->second = member ? library.rules_of(*member) : nullptr;
    }
    return entry->second;
  }

  struct ModuleRules {
    const FileRules* rules = nullptr;
    bool is_archive = false;
  };

  RuleLibrary::State& library;
  const Abi* abi;
  RuleCache cache;
  /// Nothing for a module that has not been looked for.
  IdVector<ModuleId, std::optional<ModuleRules>> modules;
  /// The rules of ELF files inside archives, by where a mapping of theirs starts.
  HashMap<CodeAddress, const FileRules*> members;
  /// The locator that was passed to the current call of `unwind`.
  process::Locator* locator = nullptr;
};

Unwinder::Unwinder(RuleLibrary& library, Architecture architecture)
    : state_(std::make_unique<State>(*library.state_, architecture)) {}
Unwinder::Unwinder(Unwinder&&) noexcept = default;
Unwinder::~Unwinder() = default;

StackEnd Unwinder::unwind(const records::SampledRegisters& registers, Bytes stack, process::Locator& locator,
                          std::vector<uint64_t>& frames) {
  if (state_->abi == nullptr)
    return registers.abi == PERF_SAMPLE_REGS_ABI_NONE ? StackEnd::root : StackEnd::no_unwind_rule;
  state_->locator = &locator;
  return walk_stack(*state_->abi, registers, stack, *state_, state_->cache, frames);
}

}  // namespace scorch::unwind
