#include "sources/capture/synthesis.h"

#include <sys/mman.h>

#include <algorithm>
#include <set>

#include "perf/records/command_line.h"
#include "perf/records/sideband.h"
#include "sources/capture/moved_code.h"

namespace scorch::capture {
namespace {

constexpr Timestamp latest = UINT64_MAX - 1;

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
    const Pid parent = tid == pid ? machine.thread_at(pid, pid, latest).parent_pid : pid;
    append_thread(attr, {.pid = pid, .parent_pid = parent, .tid = tid, .parent_tid = parent, .synthesized = true},
                  machine.comm(machine.thread_at(pid, tid, latest).comm), out);
  };
  std::set<Pid> processes;
  for (const auto& [tid, pid] : threads) {
    if (processes.insert(pid).second) {
      append_known_thread(pid, pid);
      append_known_mappings(attr, machine, pid, out);
      const std::string_view command_line = machine.thread_at(pid, pid, latest).command_line;
      if (!command_line.empty()) records::append_command_line({.pid = pid, .text = std::string(command_line)}, out);
    }
    if (tid != pid) append_known_thread(pid, tid);
  }
}

}  // namespace scorch::capture
