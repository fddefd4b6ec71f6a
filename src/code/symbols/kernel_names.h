#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/once_map.h"
#include "code/store/binary_store.h"
#include "code/store/running_system.h"
#include "code/symbols/kallsyms.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// Where the running kernel describes itself. Tests put a made-up kernel here.
struct RunningKernel {
  std::string kallsyms_path = "/proc/kallsyms";
  std::string modules_path = "/proc/modules";
  std::function<BuildId()> build_id = store::running_kernel_build_id;
  std::function<BuildId(std::string_view)> module_build_id = store::running_module_build_id;
};

/// Chooses where the names of a kernel and its modules come from, and holds the tables that they share. The running
/// kernel's names are used only for a recording made on that kernel. Any thread may call it.
class KernelSources {
 public:
  KernelSources(store::BinaryStore& binaries, const SymbolizerOptions& options, RunningKernel running = {});

  /// For the kernel, a module or KSYMBOL code. Nothing is read before it is needed. This must outlive the result.
  std::unique_ptr<ModuleNames> names_for(const Module& module);

 private:
  class Table;
  class Names;

  Result<const Kallsyms*> kallsyms_at(const std::string& path);
  Result<Table> kernel_table(const Module& module);
  Result<Table> kernel_from_kallsyms(const Module& module, const std::string& path, bool may_be_unmoved);
  Result<Table> kernel_from_running(const Module& module);
  Result<Table> kernel_from_image(const Module& module);
  Result<Table> module_table(const Module& module);
  Result<Table> module_from_running(const Module& module);
  bool recorded_on_running_kernel() const;
  bool recorded_since_boot() const;

  store::BinaryStore& binaries_;
  std::string vmlinux_path_;
  std::string kallsyms_path_;
  bool same_kernel_;
  RunningKernel running_;
  OnceMap<std::string, Result<std::unique_ptr<Kallsyms>>> kallsyms_;
};

}  // namespace scorch::symbols
