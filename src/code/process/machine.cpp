#include "code/process/machine.h"

#include <sys/mman.h>

#include <deque>
#include <set>

#include "base/hash_map.h"
#include "base/text.h"
#include "code/process/module_table.h"
#include "code/process/moved_text.h"
#include "perf/records/command_line.h"
#include "perf/records/sideband.h"

namespace scorch::process {
namespace {

/// A thread runs on in the kernel for a moment after its EXIT record, and gets sampled there.
constexpr Nanoseconds afterlife = 1'000'000'000;

struct ThreadName {
  Timestamp since;
  CommId comm;
};

struct Thread {
  std::vector<ThreadName> names;
  Pid pid = -1;
  bool exited = false;
};

/// What a pid stood for from a fork or an exec on.
struct Image {
  Timestamp since;
  std::shared_ptr<AddressSpace> space;
  std::shared_ptr<AddressSpace> space_before_exec;
  /// The first file that it mapped.
  ModuleId program = ModuleId::unknown;
  Pid parent_pid = 0;
  SharedCommandLine command_line = std::make_shared<std::string>();
  ImageId logged = ImageId::none;
};

enum class Origin : uint8_t { already_running, fork, exec };

struct Process {
  std::vector<Image> images;
  uint32_t thread_count = 0;
};

struct Exit {
  Timestamp time;
  Pid tid;
};

uint64_t saturated_end(RuntimeAddress start, uint64_t length) {
  return length > UINT64_MAX - raw(start) ? UINT64_MAX : raw(start) + length;
}

}  // namespace

struct Machine::State {
  ModuleTable modules;
  RuntimeCodes runtime_codes;
  AddressSpace kernel;
  /// Of the modules that were loaded when the recording began.
  std::set<uint64_t> listed_module_starts;
  AddressSpace nothing;
  HashMap<Pid, Thread> threads;
  HashMap<Pid, Process> processes;
  IdVector<CommId, std::string> comms;
  HashMap<std::string, CommId> comm_ids;
  std::deque<Exit> exits;
  std::optional<ProcessLog> log;
  /// Of the latest record. One that comes late takes effect from here, which keeps every history sorted.
  Timestamp now = 0;
  Timestamp horizon = 0;

  CommId intern(std::string_view name) {
    const auto [entry, is_new] = comm_ids.try_emplace(std::string(name), static_cast<CommId>(comms.size()));
    if (is_new) comms.add(entry->first);
    return entry->second;
  }

  void leave_process(Pid pid) {
    const auto process = processes.find(pid);
    if (process != processes.end() && --process->second.thread_count == 0) processes.erase(process);
  }

  void name_thread(Pid pid, Pid tid, CommId comm) {
    const auto [entry, is_new] = threads.try_emplace(tid);
    Thread& thread = entry->second;
    if (is_new || thread.pid != pid) {
      ++processes[pid].thread_count;
      // The old process may still be asked for, so it is kept rather than left.
      thread.pid = pid;
    }
    thread.exited = false;
    drop_history_before(thread.names, horizon);
    thread.names.push_back({now, comm});
  }

  Image& current_image(Pid pid) {
    std::vector<Image>& images = processes[pid].images;
    if (images.empty()) start_image(pid, {0, std::make_shared<AddressSpace>()}, Origin::already_running);
    return images.back();
  }

  void start_image(Pid pid, Image image, Origin origin) {
    if (log) {
      LoggedImage logged{.pid = pid, .parent_pid = image.parent_pid, .command_line = image.command_line};
      if (origin != Origin::already_running) logged.start = image.since;
      image.logged = log->begin(std::move(logged), origin == Origin::exec);
    }
    std::vector<Image>& images = processes[pid].images;
    drop_history_before(images, horizon);
    images.push_back(std::move(image));
  }

  void apply(const records::Comm& comm) {
    name_thread(comm.pid, comm.tid, intern(comm.name));
    const Image& current = current_image(comm.pid);
    if (comm.is_exec) {
      Image image{now, std::make_shared<AddressSpace>(), current.space};
      image.parent_pid = current.parent_pid;
      start_image(comm.pid, std::move(image), Origin::exec);
    }
    if (log) log->note_thread(comm.pid, comm.tid, comm.name);
  }

  /// Unlike other records, one that comes late still takes effect from its own time.
  void apply(const records::CommandLine& line) {
    const auto process = processes.find(line.pid);
    if (process == processes.end()) return;
    const Image* image = in_force_at(process->second.images, line.time).item;
    if (image != nullptr && image->command_line->empty()) *image->command_line = line.text;
  }

  void apply(const records::RuntimeCode& code) { runtime_codes.add(code, modules.for_runtime(code.runtime)); }

  void apply_fork(const records::Task& task) {
    const auto parent = threads.find(task.parent_tid);
    const CommId name = parent == threads.end() ? unnamed : parent->second.names.back().comm;
    name_thread(task.pid, task.tid, name);
    if (task.pid == task.tid && task.pid != task.parent_pid) start_process(task);
    if (log) log->note_thread(task.pid, task.tid, comms[name]);
  }

  void start_process(const records::Task& task) {
    Image image{now, std::make_shared<AddressSpace>()};
    image.parent_pid = task.parent_pid;
    if (!task.synthesized && processes.contains(task.parent_pid)) {
      const Image& parent_image = current_image(task.parent_pid);
      *image.space = parent_image.space->fork();
      image.program = parent_image.program;
      image.command_line = parent_image.command_line;
    }
    start_image(task.pid, std::move(image), task.synthesized || now == 0 ? Origin::already_running : Origin::fork);
  }

  void apply_exit(const records::Task& task) {
    const auto thread = threads.find(task.tid);
    if (thread == threads.end() || task.tid == 0) return;
    if (log) log->note_exit(task.pid, task.tid, task.parent_pid, now);
    thread->second.exited = true;
    exits.push_back({now, task.tid});
  }

  void apply(const records::Mmap& mmap) {
    Mapping mapping{.start = raw(mmap.start),
                    .end = saturated_end(mmap.start, mmap.length),
                    .executable = (mmap.protection & PROT_EXEC) != 0};
    if (mmap.level == CpuLevel::kernel) return map_kernel(mmap, mapping);
    if (mmap.level == CpuLevel::guest_kernel || mmap.level == CpuLevel::guest_user) return;

    Image& image = current_image(mmap.pid);
    mapping.module = modules.for_user_mapping(mmap, {image.program, image.since}, now);
    const ModuleKind kind = modules.modules()[mapping.module].kind;
    if (kind == ModuleKind::file) mapping.bias = mapping.start - mmap.page_offset;
    if (kind == ModuleKind::vdso) mapping.bias = mapping.start;
    if (kind == ModuleKind::file && image.program == ModuleId::unknown) image.program = mapping.module;
    image.space->forget_before(horizon);
    const bool is_from_proc = now == 0;
    const std::optional<Mapping> moved = is_from_proc
                                             ? text_moved_below(mapping, *image.space, modules.modules())
                                             : text_moved_by(mmap, *image.space, modules.modules(), image.program);
    image.space->map(now, mapping);
    if (moved) image.space->map(now, *moved);
  }

  void map_kernel(const records::Mmap& mmap, Mapping mapping) {
    if (!mmap.path.starts_with('/') && !mmap.path.starts_with('[')) return;
    mapping.module = modules.for_kernel_mapping(mmap);
    mapping.executable = true;
    if (modules.modules()[mapping.module].kind != ModuleKind::kernel) return map_kernel_module(mapping);
    // Where the kernel's addresses were hidden from the recorder, it wrote an empty range.
    if (mapping.end <= mapping.start) mapping.end = UINT64_MAX;
    kernel.map_beneath(mapping);
  }

  /// Since Linux 6.4 the size in /proc/modules includes a module's data, which lies elsewhere. So a module's stated
  /// range may cover the code of the next ones, and it must end where they start.
  void map_kernel_module(Mapping mapping) {
    if (now == 0) {
      const auto next = listed_module_starts.upper_bound(mapping.start);
      if (next != listed_module_starts.end()) mapping.end = std::min(mapping.end, *next);
      listed_module_starts.insert(mapping.start);
    }
    kernel.map(now, mapping);
  }

  void apply(const records::Ksymbol& symbol) {
    // The stated ranges of the image and of modules are only bounds, so this code may lie inside one. It takes
    // precedence.
    kernel.forget_before(horizon);
    kernel.map(now, {.start = raw(symbol.start),
                     .end = saturated_end(symbol.start, symbol.length),
                     .module = symbol.unregistered ? ModuleId::unknown : modules.for_kernel_symbol(symbol),
                     .executable = true});
  }

  void bury(const Exit& exit) {
    const auto thread = threads.find(exit.tid);
    const bool came_back =
        thread == threads.end() || !thread->second.exited || thread->second.names.back().since > exit.time;
    if (came_back) return;
    leave_process(thread->second.pid);
    threads.erase(thread);
  }
};

Machine::Machine() : state_(std::make_unique<State>()) {
  state_->comms.add("");
  state_->name_thread(0, 0, state_->intern("swapper"));
}

Machine::~Machine() = default;

void Machine::add_build_id(std::string_view path, const BuildId& build_id) {
  state_->modules.add_build_id(path, build_id);
}

void Machine::keep_process_log() {
  if (!state_->log) state_->log.emplace();
}

const ProcessLog* Machine::process_log() const {
  return state_->log ? &*state_->log : nullptr;
}

const RuntimeCodes& Machine::runtime_codes() const {
  return state_->runtime_codes;
}

bool Machine::tracks(records::RecordType type) {
  using enum records::RecordType;
  return type == mmap || type == mmap2 || type == comm || type == fork || type == exit || type == ksymbol ||
         type == finished_init;
}

bool Machine::apply(records::RecordView record, Timestamp time) {
  if (!tracks(record.type())) return true;
  State& state = *state_;
  state.now = std::max(state.now, time);
  ++version_;

  const auto take = [&](const auto& parsed) {
    if (parsed) state.apply(*parsed);
    return parsed.has_value();
  };
  if (record.type() == records::RecordType::finished_init) {
    if (records::is_runtime_code(record)) return take(records::parse_runtime_code(record));
    return !records::is_command_line(record) || take(records::parse_command_line(record));
  }
  if (record.type() == records::RecordType::comm) return take(records::parse_comm(record));
  if (record.type() == records::RecordType::ksymbol) return take(records::parse_ksymbol(record));
  if (record.type() == records::RecordType::mmap || record.type() == records::RecordType::mmap2) {
    return take(records::parse_mmap(record));
  }

  const std::optional<records::Task> task = records::parse_task(record);
  if (task && record.type() == records::RecordType::fork) state.apply_fork(*task);
  if (task && record.type() == records::RecordType::exit) state.apply_exit(*task);
  return task.has_value();
}

void Machine::forget_before(Timestamp time) {
  State& state = *state_;
  state.horizon = time;
  for (; !state.exits.empty() && time > afterlife && state.exits.front().time < time - afterlife;
       state.exits.pop_front()) {
    state.bury(state.exits.front());
    ++version_;
  }
}

ThreadState Machine::thread_at(Pid pid, Pid tid, Timestamp time) const {
  ThreadState found{.comm = unnamed, .space = &state_->nothing};
  if (const auto thread = state_->threads.find(tid); thread != state_->threads.end()) {
    const InForce<ThreadName> name = in_force_at(thread->second.names, time);
    // As in perf, a thread's first name also holds for the time before it.
    found.comm = name.item != nullptr ? name.item->comm : thread->second.names.front().comm;
    found.period = name.period;
  }
  if (const auto process = state_->processes.find(pid); process != state_->processes.end()) {
    const InForce<Image> image = in_force_at(process->second.images, time);
    found.period = found.period.within(image.period);
    if (image.item != nullptr) {
      found.space = image.item->space.get();
      found.space_before_exec = image.item->space_before_exec.get();
      found.image = image.item->logged;
      found.parent_pid = image.item->parent_pid;
      found.command_line = *image.item->command_line;
    }
  }
  found.period = found.period.within(found.space->stable_period(time)).within(state_->kernel.stable_period(time));
  return found;
}

const AddressSpace& Machine::kernel_space() const {
  return state_->kernel;
}

const Modules& Machine::modules() const {
  return state_->modules.modules();
}

CommId Machine::comm_named(std::string_view name) {
  return state_->intern(name);
}

std::string_view Machine::comm(CommId id) const {
  return state_->comms[id];
}

}  // namespace scorch::process
