#include "code/process/module_table.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/text.h"

namespace scorch::process {
namespace {

constexpr std::string_view kernel_name = "[kernel.kallsyms]";

bool is_anonymous(const records::Mmap& mmap) {
  constexpr std::array prefixes = {"//anon", "/dev/zero", "/anon_hugepage", "[stack",
                                   "[heap]", "[anon:",    "/SYSV",          "/memfd:doublemapper"};
  constexpr uint32_t huge_pages = 0x40000;
  return (mmap.flags & huge_pages) != 0 ||
         std::ranges::any_of(prefixes, [&](const char* prefix) { return mmap.path.starts_with(prefix); });
}

bool is_jitdump(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("jit-") && name.ends_with(".dump");
}

/// "/lib/modules/6.1/snd-hda.ko.xz" is "[snd_hda]".
std::string kernel_module_name(std::string_view path) {
  const std::string_view file = base_name(path);
  const size_t extension = file.rfind(".ko");
  if (file.starts_with('[') || extension == std::string_view::npos) return std::string(file);
  std::string name = fmt::format("[{}]", file.substr(0, extension));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::string identity_of(const Module& module) {
  const Inode& inode = module.inode;
  return fmt::format("{} {} {} {} {} {} {} {} {}", raw(module.kind), module.build_id.hex(), inode.major, inode.minor,
                     inode.number, inode.generation, raw(module.anchor_address), module.process_start, module.path);
}

}  // namespace

ModuleTable::ModuleTable() {
  modules_.add({.kind = ModuleKind::unknown, .path = "[unknown]", .name = "[unknown]"});
  modules_.add({.kind = ModuleKind::truncated, .path = "[truncated]", .name = "[truncated]"});
}

void ModuleTable::add_build_id(std::string_view path, const BuildId& build_id) {
  build_ids_[std::string(path)] = build_id;
  if (ids_.empty()) return;
  for (Module& module : modules_) {
    if (module.build_id.empty() && module.path == path) module.build_id = build_id;
  }
}

ModuleId ModuleTable::for_user_mapping(const records::Mmap& mmap, const Owner& owner, Timestamp time) {
  Module module{.path = std::string(mmap.path), .name = std::string(base_name(mmap.path)), .pid = mmap.pid};
  if (is_anonymous(mmap)) {
    if ((mmap.protection & PROT_EXEC) != 0) return jit_module(mmap.pid, owner);
    module.kind = ModuleKind::anonymous;
    return intern(std::move(module));
  }
  if (is_jitdump(mmap.path)) modules_[jit_module(mmap.pid, owner)].jitdump_path = mmap.path;

  // The kernel gives a 32-bit process another vDSO under the same name.
  if (mmap.path == "[vdso]" && raw(mmap.start) <= UINT32_MAX) module.path = "[vdso32]";
  module.kind = mmap.path.starts_with("[vdso") ? ModuleKind::vdso : ModuleKind::file;
  module.build_id = mmap.build_id;
  module.inode = mmap.inode;
  const ModuleId id = intern(std::move(module));
  // Without a build id, a file is known to be the one that ran only if it was written before it was first run.
  const bool needs_time = mmap.build_id.empty() && mmap.path.starts_with('/') && (mmap.protection & PROT_EXEC) != 0;
  if (needs_time && modules_[id].process_start == 0) modules_[id].process_start = std::max<Timestamp>(time, 1);
  return id;
}

ModuleId ModuleTable::jit_module(Pid pid, const Owner& owner) {
  return intern({.kind = ModuleKind::jit,
                 .path = fmt::format("/tmp/perf-{}.map", pid),
                 .name = fmt::format("[JIT] tid {}", pid),
                 .pid = pid,
                 .runtime = owner.program == ModuleId::unknown ? "" : modules_[owner.program].name,
                 .process_start = owner.start});
}

ModuleId ModuleTable::for_kernel_mapping(const records::Mmap& mmap) {
  if (!mmap.path.starts_with("[kernel.")) {
    return intern({.kind = ModuleKind::kernel_module,
                   .path = std::string(mmap.path),
                   .name = kernel_module_name(mmap.path),
                   .build_id = mmap.build_id,
                   .anchor_address = mmap.start});
  }
  const size_t bracket = mmap.path.find(']');
  return intern({.kind = ModuleKind::kernel,
                 .path = std::string(kernel_name),
                 .name = std::string(kernel_name),
                 .build_id = mmap.build_id,
                 .anchor_symbol = std::string(bracket == std::string_view::npos ? "" : mmap.path.substr(bracket + 1)),
                 .anchor_address = RuntimeAddress{mmap.page_offset}});
}

ModuleId ModuleTable::for_kernel_symbol(const records::Ksymbol& symbol) {
  const std::string name(symbol.name);
  return intern({.kind = ModuleKind::kernel_module,
                 .path = name,
                 .name = name,
                 .anchor_symbol = name,
                 .anchor_address = symbol.start});
}

ModuleId ModuleTable::for_runtime(records::Runtime runtime) {
  const char* name = "[runtime]";
  if (runtime == records::Runtime::python) name = "[python]";
  if (runtime == records::Runtime::java) name = "[java]";
  return intern({.kind = ModuleKind::jit, .path = name, .name = name});
}

ModuleId ModuleTable::intern(Module module) {
  const auto [entry, is_new] = ids_.try_emplace(identity_of(module), static_cast<ModuleId>(modules_.size()));
  if (!is_new) return entry->second;
  if (const auto known = build_ids_.find(module.path); module.build_id.empty() && known != build_ids_.end()) {
    module.build_id = known->second;
  }
  return modules_.add(std::move(module));
}

}  // namespace scorch::process
