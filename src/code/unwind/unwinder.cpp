#include "code/unwind/unwinder.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/hash_map.h"
#include "code/process/locator.h"
#include "code/store/binary_store.h"
#include "code/unwind/blocked_walk.h"
#include "code/unwind/walker.h"

namespace scorch::unwind {
namespace {

uint64_t sampled_bit_of(const Abi& abi, uint8_t number) {
  return uint64_t{1} << (std::ranges::find(abi.sampled_registers, number) - abi.sampled_registers.begin());
}

/// On both architectures the stack pointer has the lower bit, and so comes first among the values.
uint64_t blocked_thread_mask(const Abi* abi) {
  return abi == nullptr ? 0 : sampled_bit_of(*abi, abi->stack_pointer) | sampled_bit_of(*abi, abi->program_counter);
}

}  // namespace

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

uint64_t link_register_bit(Architecture architecture) {
  const Abi* abi = abi_of(architecture);
  if (abi == nullptr || abi->link_register == Abi::no_register) return 0;
  return sampled_bit_of(*abi, abi->link_register);
}

std::optional<uint64_t> sampled_stack_pointer(Architecture architecture, const records::SampledRegisters& registers) {
  const Abi* abi = abi_of(architecture);
  if (abi == nullptr || registers.abi != PERF_SAMPLE_REGS_ABI_64) return std::nullopt;
  const Recovered pointer = by_dwarf_number(*abi, registers).get(abi->stack_pointer);
  return pointer ? std::optional(*pointer) : std::nullopt;
}

records::SampledRegisters registers_of_blocked_thread(Architecture architecture, uint64_t sp, uint64_t pc,
                                                      std::array<uint64_t, 2>& storage) {
  if (sp == 0 && pc == 0) return {};
  storage = {sp, pc};
  return {PERF_SAMPLE_REGS_ABI_64, blocked_thread_mask(abi_of(architecture)),
          Words(std::span<const uint64_t>(storage))};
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

  bool has_caller_in_link_register(RuntimeAddress pc) {
    constexpr size_t max_known_sites = 1 << 18;
    const CodeRegion region = region_at(pc);
    if (region.rules == nullptr) return false;
    if (link_sites.size() == max_known_sites) link_sites.clear();
    const auto [entry, is_new] = link_sites.try_emplace(region.mapping.locate(pc));
    if (is_new) entry->second = region.rules->has_caller_in_link_register(*abi, FileOffset{entry->first.offset});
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
  /// The answers of `has_caller_in_link_register`.
  HashMap<CodeAddress, bool> link_sites;
  /// The locator that was passed to the current call.
  process::Locator* locator = nullptr;
};

Unwinder::Unwinder(RuleLibrary& library, Architecture architecture)
    : state_(std::make_unique<State>(*library.state_, architecture)) {}
Unwinder::Unwinder(Unwinder&&) noexcept = default;
Unwinder::~Unwinder() = default;

StackEnd Unwinder::unwind(const records::SampledRegisters& registers, Bytes stack, process::Locator& locator,
                          std::vector<uint64_t>& frames, const OtherStacks& others) {
  if (state_->abi == nullptr)
    return registers.abi == PERF_SAMPLE_REGS_ABI_NONE ? StackEnd::root : StackEnd::no_unwind_rule;
  state_->locator = &locator;
  if (registers.values.size() == 2 && registers.abi == PERF_SAMPLE_REGS_ABI_64 &&
      registers.mask == blocked_thread_mask(state_->abi) && others.pieces.empty()) {
    const Words values = registers.values;
    return walk_blocked_stack(*state_->abi, values[0], values[1], stack, *state_, state_->cache, frames,
                              others.generated_code);
  }
  return walk_stack(*state_->abi, registers, stack, *state_, state_->cache, frames, others);
}

std::optional<uint64_t> Unwinder::leaf_caller(const records::SampledRegisters& registers, RuntimeAddress pc,
                                              process::Locator& locator) {
  const Abi* abi = state_->abi;
  if (abi == nullptr || abi->link_register == Abi::no_register || registers.abi != PERF_SAMPLE_REGS_ABI_64) {
    return std::nullopt;
  }
  state_->locator = &locator;
  const Recovered link = by_dwarf_number(*abi, registers).get(abi->link_register);
  if (!link || !state_->has_caller_in_link_register(pc)) return std::nullopt;
  return as_return_address(*abi, *link, *state_, state_->cache);
}

}  // namespace scorch::unwind
