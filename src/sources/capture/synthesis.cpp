#include "sources/capture/synthesis.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "code/store/running_system.h"
#include "perf/records/sideband.h"
#include "sources/capture/moved_code.h"

namespace scorch::capture {
namespace {

constexpr Timestamp latest = UINT64_MAX - 1;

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

void append_thread(const perf_event_attr& attr, const records::Task& task, std::string_view name, ByteBuffer& out) {
  append_task(attr, records::RecordType::fork, task, {}, out);
  if (!name.empty()) records::append_comm(attr, {.pid = task.pid, .tid = task.tid, .name = name}, {}, out);
}

void append_known_mappings(const perf_event_attr& attr, const process::Machine& machine, Pid pid, ByteBuffer& out) {
  const process::AddressSpace& space = *machine.thread_at(pid, pid, latest).space;
  for (uint64_t address = 0; address != UINT64_MAX;) {
    const process::Mapping mapping = space.find(RuntimeAddress{address}, latest);
    address = mapping.end;
    if (mapping.module == ModuleId::unknown) continue;
    const Module& module = machine.modules()[mapping.module];
    const records::Mmap mmap{.pid = pid,
                             .tid = pid,
                             .start = RuntimeAddress{mapping.start},
                             .length = mapping.end - mapping.start,
                             .page_offset = mapping.start - mapping.bias,
                             .inode = module.inode,
                             .build_id = module.build_id,
                             .protection = mapping.executable ? uint32_t{PROT_READ | PROT_EXEC} : uint32_t{PROT_READ},
                             .flags = MAP_PRIVATE,
                             .path = module.kind == ModuleKind::jit ? "//anon" : std::string_view(module.path)};
    append_mmap(attr, mmap, {}, out);
  }
}

}  // namespace

void synthesize_kernel(const perf_event_attr& attr, const std::string& proc_root, ByteBuffer& out) {
  const KernelAnchor anchor = find_kernel_anchor(proc_root + "/kallsyms");
  const std::string image_path = "[kernel.kallsyms]" + anchor.symbol;
  records::Mmap image = kernel_code(anchor.address, anchor.address == 0 ? 0 : kernel_image_length(anchor.address));
  image.page_offset = anchor.address;
  image.build_id = store::running_kernel_build_id();
  image.path = image_path;
  append_mmap(attr, image, {}, out);

  // Each line: name, size, users, dependants, state, address.
  const std::string modules = read_file(proc_root + "/modules").value_or("");
  for (const std::string_view line : split(modules, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    const uint64_t start = fields.size() < 6 ? 0 : parse_integer<uint64_t>(fields[5], 16).value_or(0);
    if (start == 0) continue;
    const std::string path = fmt::format("[{}]", fields[0]);
    records::Mmap module = kernel_code(start, parse_integer<uint64_t>(fields[1]).value_or(0));
    module.build_id = store::running_module_build_id(std::string(fields[0]));
    module.path = path;
    append_mmap(attr, module, {}, out);
  }
}

void synthesize_process(const perf_event_attr& attr, const kernel::Proc& proc, Pid pid, ByteBuffer& out) {
  std::vector<Pid> threads = proc.threads(pid);
  // The main thread's record starts the process afresh, so it comes first even where ids have wrapped around.
  std::stable_partition(threads.begin(), threads.end(), [pid](Pid tid) { return tid == pid; });
  for (const Pid tid : threads) {
    const auto status = proc.status(tid);
    if (!status) continue;
    const Pid parent = tid == pid ? status->parent_pid : pid;
    append_thread(attr, {.pid = pid, .parent_pid = parent, .tid = tid, .parent_tid = parent, .synthesized = true},
                  status->name, out);
  }

  for (const kernel::ProcMapping& mapping : with_moved_code(proc.mappings(pid), pid)) {
    if ((mapping.protection & PROT_EXEC) == 0 && !attr.mmap_data) continue;
    const records::Mmap mmap{.pid = pid,
                             .tid = pid,
                             .start = RuntimeAddress{mapping.start},
                             .length = mapping.end - mapping.start,
                             .page_offset = mapping.offset,
                             .inode = mapping.inode,
                             .protection = mapping.protection,
                             .flags = mapping.flags,
                             .path = mapping.path.empty() ? "//anon" : std::string_view(mapping.path)};
    append_mmap(attr, mmap, {}, out);
  }
}

void synthesize_known_state(const perf_event_attr& attr, const process::Machine& machine,
                            const std::map<Pid, Pid>& threads, ByteBuffer& out) {
  const auto append_known_thread = [&](Pid pid, Pid tid) {
    const Pid parent = tid == pid ? 0 : pid;
    append_thread(attr, {.pid = pid, .parent_pid = parent, .tid = tid, .parent_tid = parent, .synthesized = true},
                  machine.comm(machine.thread_at(pid, tid, latest).comm), out);
  };
  std::set<Pid> processes;
  for (const auto& [tid, pid] : threads) {
    if (processes.insert(pid).second) {
      append_known_thread(pid, pid);
      append_known_mappings(attr, machine, pid, out);
    }
    if (tid != pid) append_known_thread(pid, tid);
  }
}

}  // namespace scorch::capture
