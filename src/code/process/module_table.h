#pragma once

#include <string>
#include <string_view>

#include "base/hash_map.h"
#include "base/module.h"
#include "perf/records/runtime_code.h"
#include "perf/records/sideband.h"

namespace scorch::process {

/// Tells from a mapping what kind of module it shows and how perf names it, and keeps each module once.
class ModuleTable {
 public:
  ModuleTable();

  const Modules& modules() const { return modules_; }

  void add_build_id(std::string_view path, const BuildId& build_id);

  /// The process that made a mapping.
  struct Owner {
    ModuleId program = ModuleId::unknown;
    Timestamp start = 0;
  };
  ModuleId for_user_mapping(const records::Mmap& mmap, const Owner& owner, Timestamp time);
  ModuleId for_kernel_mapping(const records::Mmap& mmap);
  ModuleId for_kernel_symbol(const records::Ksymbol& symbol);
  /// For the frames that a runtime defines, in whichever process.
  ModuleId for_runtime(records::Runtime runtime);

 private:
  ModuleId jit_module(Pid pid, const Owner& owner);
  ModuleId intern(Module module);

  Modules modules_;
  HashMap<std::string, ModuleId> ids_;
  HashMap<std::string, BuildId> build_ids_;
};

}  // namespace scorch::process
