#include "sources/capture/kernel_code.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "code/store/running_system.h"
#include "code/symbols/kallsyms.h"
#include "perf/records/sideband.h"

namespace scorch::capture {
namespace {

struct KernelAnchor {
  std::string symbol = "_text";
  /// 0 where it is hidden from this user.
  uint64_t address = 0;
};

/// The kernel takes 50 ms to print all of kallsyms, and the start of its code is near the top.
KernelAnchor find_kernel_anchor(const std::string& path) {
  constexpr size_t most_bytes = 256 << 10;
  const auto file = open_file(path, O_RDONLY);
  std::string text;
  std::array<uint8_t, 2048> block{};
  while (file && text.size() < most_bytes) {
    const size_t size = read_some(file->get(), block).value_or(0);
    if (size == 0) break;
    text += as_text(Bytes(block).first(size));
    for (const std::string_view symbol : {"_text", "_stext"}) {
      const size_t name_at = text.find(fmt::format(" {}\n", symbol));
      if (name_at == std::string::npos) continue;
      const std::string_view line = std::string_view(text).substr(text.rfind('\n', name_at) + 1);
      return {std::string(symbol), parse_integer<uint64_t>(line.substr(0, line.find(' ')), 16).value_or(0)};
    }
  }
  return {};
}

/// Where its code ends is known only from the end of kallsyms, so this is a bound. Modules take precedence inside it.
uint64_t kernel_image_length(uint64_t start) {
  constexpr uint64_t largest_image = 256 << 20;
  constexpr uint64_t x86_module_area = 0xffffffffc0000000;
  const bool below_modules = host_architecture == Architecture::x86_64 && start < x86_module_area;
  return std::min(largest_image, (below_modules ? x86_module_area : UINT64_MAX) - start);
}

records::Mmap kernel_code(uint64_t start, uint64_t length) {
  return {.level = CpuLevel::kernel,
          .pid = -1,
          .start = RuntimeAddress{start},
          .length = length,
          .protection = PROT_READ | PROT_EXEC};
}

/// A module or a BPF program. Its length may be only a bound: kallsyms gives none, and since Linux 6.4 the size in
/// /proc/modules includes the module's data, which lies elsewhere.
struct LoadedCode {
  std::string name;
  uint64_t start = 0;
  uint64_t length = 0;
};

std::vector<LoadedCode> loaded_modules(const std::string& path) {
  std::vector<LoadedCode> modules;
  const std::string text = read_file(path).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    // Name, size, users, dependants, state, address.
    const std::vector<std::string_view> fields = split(line, ' ');
    const uint64_t start = fields.size() < 6 ? 0 : parse_integer<uint64_t>(fields[5], 16).value_or(0);
    if (start != 0) modules.push_back({std::string(fields[0]), start, parse_integer<uint64_t>(fields[1]).value_or(0)});
  }
  return modules;
}

std::vector<LoadedCode> loaded_bpf_programs(const std::string& kallsyms_path,
                                            const kernel::BpfFunctionLengths& lengths) {
  auto file = open_file(kallsyms_path, O_RDONLY);
  if (!file) return {};
  const auto kallsyms = symbols::Kallsyms::read(std::move(*file), kallsyms_path);
  const symbols::KallsymsTable* table = kallsyms ? (*kallsyms)->module("[bpf]") : nullptr;
  std::vector<symbols::Symbol> functions;
  if (table != nullptr) table->append_functions(functions);
  std::vector<LoadedCode> programs;
  for (const symbols::Symbol& function : functions) {
    const auto exact = lengths.find(function.start);
    programs.push_back(
        {std::string(function.name), function.start, exact != lengths.end() ? exact->second : function.size});
  }
  return programs;
}

/// Ends each piece of code where the next one starts, or the kernel's image.
void clip_overlaps(uint64_t image_start, std::vector<LoadedCode>& modules, std::vector<LoadedCode>& programs) {
  std::set<uint64_t> starts{image_start, UINT64_MAX};
  for (const std::vector<LoadedCode>* list : {&modules, &programs}) {
    for (const LoadedCode& code : *list) {
      starts.insert(code.start);
    }
  }
  for (std::vector<LoadedCode>* list : {&modules, &programs}) {
    for (LoadedCode& code : *list) {
      const auto next = starts.upper_bound(code.start);
      code.length = next == starts.end() ? 0 : std::min(code.length, *next - code.start);
    }
  }
}

}  // namespace

void synthesize_kernel(const perf_event_attr& attr, const std::string& proc_root,
                       const std::optional<kernel::BpfFunctionLengths>& bpf, ByteBuffer& out) {
  const KernelAnchor anchor = find_kernel_anchor(proc_root + "/kallsyms");
  const std::string image_path = "[kernel.kallsyms]" + anchor.symbol;
  records::Mmap image = kernel_code(anchor.address, anchor.address == 0 ? 0 : kernel_image_length(anchor.address));
  image.page_offset = anchor.address;
  image.build_id = store::running_kernel_build_id();
  image.path = image_path;
  append_mmap(attr, image, {}, out);

  std::vector<LoadedCode> modules = loaded_modules(proc_root + "/modules");
  std::vector<LoadedCode> programs;
  if (anchor.address != 0 && (!bpf || !bpf->empty())) {
    programs = loaded_bpf_programs(proc_root + "/kallsyms", bpf.value_or(kernel::BpfFunctionLengths()));
  }
  clip_overlaps(anchor.address, modules, programs);
  for (const LoadedCode& code : modules) {
    const std::string path = fmt::format("[{}]", code.name);
    records::Mmap module = kernel_code(code.start, code.length);
    module.build_id = store::running_module_build_id(code.name);
    module.path = path;
    append_mmap(attr, module, {}, out);
  }
  for (const LoadedCode& code : programs) {
    const records::Ksymbol program{.start = RuntimeAddress{code.start},
                                   .length = static_cast<uint32_t>(code.length),
                                   .kind = PERF_RECORD_KSYMBOL_TYPE_BPF,
                                   .name = code.name};
    append_ksymbol(attr, program, {}, out);
  }
}

}  // namespace scorch::capture
