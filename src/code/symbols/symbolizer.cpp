#include "code/symbols/symbolizer.h"

#include <tuple>

#include "base/once_map.h"
#include "code/store/binary_store.h"
#include "code/symbols/file_names.h"
#include "code/symbols/jit_names.h"
#include "code/symbols/kernel_names.h"
#include "code/symbols/packed_names.h"
#include "code/symbols/simpleperf_names.h"

namespace scorch::symbols {
namespace {

/// The fields that identify a module across readings, in which its `ModuleId` may differ.
struct NamesKey {
  explicit NamesKey(const Module& module)
      : kind(module.kind),
        jit_pid(module.kind == ModuleKind::jit ? module.pid : -1),
        process_start(module.process_start),
        anchor_address(module.anchor_address),
        build_id(module.build_id),
        inode(module.build_id.empty() ? module.inode : Inode()),
        path(module.path) {}

  bool operator<(const NamesKey& other) const { return fields() < other.fields(); }

  std::tuple<ModuleKind, Pid, Timestamp, RuntimeAddress, const BuildId&, const Inode&, const std::string&> fields()
      const {
    return {kind, jit_pid, process_start, anchor_address, build_id, inode, path};
  }

  ModuleKind kind;
  Pid jit_pid;
  Timestamp process_start;
  RuntimeAddress anchor_address;
  BuildId build_id;
  Inode inode;
  std::string path;
};

/// For memory that no file stands behind.
class NoNames final : public ModuleNames {
 public:
  std::optional<Symbol> symbol_at(const CodeAddress& /*address*/) const override { return std::nullopt; }
  void append_source(const CodeAddress& /*address*/, std::vector<SourceFrame>& /*frames*/) const override {}
  LinkAddress link_address(const CodeAddress& address) const override { return LinkAddress{address.offset}; }
  std::string problem() const override { return {}; }
};

struct NamesFromFiles {
  std::unique_ptr<ModuleNames> names;
  /// The same object, for JIT code.
  JitNames* jit = nullptr;
  uint64_t read_in_round = 0;
};

struct ChosenNames {
  std::string module_name;
  const ModuleNames* names = nullptr;
  std::unique_ptr<PackedNames> packed;
  bool packed_is_damaged = false;
};

}  // namespace

struct Symbolizer::State {
  State(store::BinaryStore& store, const SymbolizerOptions& options)
      : binaries(store),
        clock(options.clock),
        packed_bytes(options.packed_names),
        simpleperf(options.simpleperf_names),
        runtime_names(options.runtime_names),
        kernel(store, options) {}

  const Result<PackedReader>& pack() const {
    return packed_reader.get(
        [this] { return packed_bytes.empty() ? PackedReader() : PackedReader::open(packed_bytes); });
  }

  NamesFromFiles open_files(const Module& module) {
    if (module.uses_file_offsets() || module.in_kernel()) {
      auto names = module.in_kernel() ? kernel.names_for(module) : names_from_file(binaries, module);
      return {.names = simpleperf ? simpleperf->added_to(std::move(names), module) : std::move(names)};
    }
    if (module.kind != ModuleKind::jit || is_of_a_runtime(module)) return {.names = std::make_unique<NoNames>()};
    auto names = std::make_unique<JitNames>(binaries.jit_files(), module, clock);
    JitNames* jit = names.get();
    return {.names = std::move(names), .jit = jit, .read_in_round = refresh_round};
  }

  NamesFromFiles& files_of(const Module& module) {
    return from_files.get(NamesKey(module), [&] { return open_files(module); });
  }

  ChosenNames choose(const Module& module) {
    ChosenNames choice{.module_name = module.name};
    const PackedModule* packed = pack() ? pack()->find(module) : nullptr;
    auto addresses = packed != nullptr ? pack()->addresses(*packed) : std::nullopt;
    choice.packed_is_damaged = packed != nullptr && !addresses && !packed->needs_newer_scorch();
    // JIT code takes its names either all from the recording or all from the runtime's files. So if the recording has
    // none, the files are used.
    if (addresses && (module.kind != ModuleKind::jit || !addresses->symbols.empty())) {
      const auto files = [this, module]() -> const ModuleNames& { return *files_of(module).names; };
      choice.packed = std::make_unique<PackedNames>(*pack(), *packed, std::move(*addresses), files);
      choice.names = choice.packed.get();
    } else {
      choice.names = files_of(module).names.get();
      choice.names->load_symbols();
    }
    return choice;
  }

  const ChosenNames& chosen_for(const Module& module) {
    return chosen.get(NamesKey(module), [&] { return choose(module); });
  }

  /// Reads a JIT module's files again, at most once after each `Symbolizer::refresh`. That is put off until a lookup,
  /// because only the caller of a lookup has the module's current state.
  void refresh_if_stale(const Module& module) {
    NamesFromFiles& files = files_of(module);
    const std::lock_guard lock(refresh_mutex);
    if (std::exchange(files.read_in_round, refresh_round) != refresh_round) files.jit->refresh(module);
  }

  store::BinaryStore& binaries;
  SampleClock clock;
  Bytes packed_bytes;
  std::shared_ptr<const SimpleperfNames> simpleperf;
  const ModuleNames* runtime_names;
  Lazy<Result<PackedReader>> packed_reader;
  KernelSources kernel;
  OnceMap<NamesKey, NamesFromFiles> from_files;
  OnceMap<NamesKey, ChosenNames> chosen;

  std::mutex refresh_mutex;
  uint64_t refresh_round = 0;
};

Symbolizer::Symbolizer(store::BinaryStore& binaries, const SymbolizerOptions& options)
    : state_(std::make_unique<State>(binaries, options)) {}
Symbolizer::~Symbolizer() = default;

const ModuleNames& Symbolizer::names_for(const Module& module) {
  if (state_->runtime_names != nullptr && is_of_a_runtime(module)) return *state_->runtime_names;
  const ChosenNames& chosen = state_->chosen_for(module);
  if (module.kind == ModuleKind::jit && !chosen.packed && !is_of_a_runtime(module)) state_->refresh_if_stale(module);
  return *chosen.names;
}

Timestamp Symbolizer::generation_start(const Module& module, uint32_t generation) {
  if (const auto& packed = state_->chosen_for(module).packed) return packed->generation_start(generation);
  const JitNames* jit = jit_names(module);
  return jit != nullptr ? jit->generation_start(generation) : 0;
}

const JitNames* Symbolizer::jit_names(const Module& module) {
  return state_->files_of(module).jit;
}

void Symbolizer::refresh() {
  ++state_->refresh_round;
}

void Symbolizer::forget_process(Pid pid) {
  const auto is_its_code = [pid](const NamesKey& key) { return key.kind == ModuleKind::jit && key.jit_pid == pid; };
  state_->chosen.erase_keys_if(is_its_code);
  state_->from_files.erase_keys_if(is_its_code);
  state_->binaries.jit_files().forget(pid);
}

std::vector<std::string> Symbolizer::warnings() const {
  std::vector<std::string> warnings = state_->binaries.warnings();
  if (!state_->pack()) {
    warnings.push_back(fmt::format("the names that the recording carries {}. Only files that still match give names.",
                                   state_->pack().error().message));
  } else {
    for (const PackedModule& module : state_->pack()->modules()) {
      if (!module.needs_newer_scorch()) continue;
      warnings.push_back(
          fmt::format("a newer scorch wrote the names that the recording carries for {}. Upgrade this one to use them.",
                      module.path));
    }
  }
  state_->chosen.for_each([&](const ChosenNames& chosen) {
    if (chosen.packed_is_damaged) {
      warnings.push_back(fmt::format("the names that the recording carries for {} are damaged.", chosen.module_name));
    }
    if (const std::string problem = chosen.names->source_problem(); !problem.empty()) {
      warnings.push_back(fmt::format("{}: {}", chosen.module_name, problem));
    }
  });
  return warnings;
}

}  // namespace scorch::symbols
