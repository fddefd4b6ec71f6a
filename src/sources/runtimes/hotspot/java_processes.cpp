#include "sources/runtimes/hotspot/java_processes.h"

#include <cerrno>

#include "base/text.h"
#include "perf/kernel/event_clock.h"
#include "sources/runtimes/hotspot/java_walk.h"

namespace scorch::runtimes::hotspot {

/// Reads the VM's tables when a stack first enters generated code. Before that, they may not be filled in.
class JavaProcesses::Process final : public unwind::GeneratedCode {
 public:
  Process(JavaProcesses& owner, Pid pid, std::string path, LibrarySymbols symbols)
      : owner_(owner), memory_(pid), path_(std::move(path)), symbols_(std::move(symbols)) {}

  void set_time(Timestamp time) { time_ = time; }
  bool is_given_up() const { return !vm_ && attempts_left_ == 0; }

  std::optional<Caller> walk(const unwind::GeneratedFrame& first, const unwind::StackCopy& stack,
                             std::vector<uint64_t>& frames) override {
    if (!vm_ && attempts_left_ > 0) attach();
    if (!vm_ || !vm_->code.contains(first.at.pc)) return std::nullopt;
    return walk_java_frames(*vm_, time_, first, stack, frames);
  }

 private:
  void attach() {
    const Result<> access = memory_.check_access(symbols_.tables_address());
    // A library without a file also leads here, perhaps before the VM has a code cache.
    const bool is_starting = access && memory_.structure(memory_.word(symbols_.tables_address()), 1).empty();
    if (is_starting) return;
    const Result<Layout> layout = access ? read_layout(memory_, symbols_) : Failure(access.error());
    const std::optional<FrameNames> names = layout ? FrameNames::in(owner_.codes_) : std::nullopt;
    if (!layout && layout.error().system_code != ESRCH) {
      owner_.warnings_.insert(fmt::format("{} has only native frames: {}", path_, layout.error().message));
    }
    attempts_left_ = names ? attempts_left_ - 1 : 0;
    if (!layout || !names) return;
    vm_ = std::make_unique<Vm>(memory_, *layout, *names);
    if (!vm_->code.has_heaps()) vm_.reset();
  }

  JavaProcesses& owner_;
  VmMemory memory_;
  std::string path_;
  LibrarySymbols symbols_;
  std::unique_ptr<Vm> vm_;
  int attempts_left_ = 16;
  Timestamp time_ = 0;
};

JavaProcesses::JavaProcesses(CodeTable& codes) : codes_(codes) {}
JavaProcesses::~JavaProcesses() = default;

bool JavaProcesses::is_vm_library(std::string_view path) {
  return base_name(path).starts_with("libjvm.so");
}

void JavaProcesses::add(const Module& module, const records::Mmap& mmap, store::BinaryStore& binaries) {
  // The first page of the mapping may begin in the segment before the code.
  constexpr uint64_t inside_code = 64 << 10;
  if (mmap.length <= inside_code || processes_.contains(mmap.pid)) return;
  const Result<const elf::ElfFile*> file = binaries.code_file(module);
  const auto link_address = file ? (*file)->link_address(FileOffset{mmap.page_offset + inside_code}) : std::nullopt;
  if (!link_address) return;

  Result<LibrarySymbols> symbols = find_symbols(**file, raw(mmap.start) + inside_code - raw(*link_address));
  if (!symbols) {
    warnings_.insert(fmt::format("{} has only native frames: {}", mmap.path, symbols.error().message));
    return;
  }
  processes_[mmap.pid] = std::make_unique<Process>(*this, mmap.pid, std::string(mmap.path), std::move(*symbols));
  stay_prompt();
}

void JavaProcesses::follow(records::RecordView record) {
  using records::RecordType;
  if (processes_.empty()) return;
  if (record.type() == RecordType::comm) {
    if (const auto comm = parse_comm(record); comm && comm->is_exec) processes_.erase(comm->pid);
  } else if (record.type() == RecordType::fork || record.type() == RecordType::exit) {
    // A VM forks only to run another program, so its children are not followed.
    if (const auto task = parse_task(record); task && task->tid == task->pid && !task->synthesized)
      processes_.erase(task->pid);
  }
}

unwind::GeneratedCode* JavaProcesses::code_of(Pid pid, Timestamp time) {
  const auto process = processes_.find(pid);
  if (process == processes_.end() || process->second->is_given_up()) return nullptr;
  stay_prompt();
  process->second->set_time(time);
  return process->second.get();
}

void JavaProcesses::stay_prompt() {
  constexpr Nanoseconds prompt_after_sample = 1'000'000'000;
  prompt_until_.store(kernel::event_time_now() + prompt_after_sample, std::memory_order_relaxed);
}

}  // namespace scorch::runtimes::hotspot
