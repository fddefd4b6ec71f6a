#include "sources/runtimes/finder.h"

#include <elf.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "perf/kernel/proc.h"
#include "sources/runtimes/python/interpreter.h"

namespace scorch::runtimes {
namespace {

struct RuntimeKind {
  /// A program of any name may hold the runtime, but a shared library only if its name starts like this.
  std::string_view library_prefix;
  FoundRuntime (*find_in)(const elf::ElfFile& file, CodeTable& codes);
};

constexpr std::array runtime_kinds = {RuntimeKind{"libpython", python::find_interpreter}};

/// A machine that builds programs all day runs ever new files.
constexpr size_t most_known_files = 1 << 14;

bool may_hold(const RuntimeKind& kind, std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with(kind.library_prefix) || name.find(".so") == std::string_view::npos;
}

}  // namespace

std::optional<Instance> Finder::find(const Module& module, const records::Mmap& mmap, store::BinaryStore& binaries) {
  const auto is_candidate = [&](const RuntimeKind& kind) { return may_hold(kind, mmap.path); };
  if (std::ranges::none_of(runtime_kinds, is_candidate)) return std::nullopt;

  const std::tuple key{module.path, module.build_id, module.inode};
  auto known = files_.find(key);
  if (known == files_.end()) {
    const Result<const elf::ElfFile*> file = binaries.code_file(module);
    if (!file) return std::nullopt;
    if (files_.size() == most_known_files) files_.clear();
    known = files_.emplace(key, examine(**file, mmap.path)).first;
  }
  if (!known->second.runtime) return std::nullopt;
  return Instance{known->second.runtime, raw(mmap.start) - mmap.page_offset - known->second.code_shift};
}

Finder::KnownFile Finder::examine(const elf::ElfFile& file, std::string_view path) {
  const std::vector<elf::SegmentHeader>& segments = file.headers().segments;
  const auto code = std::ranges::find_if(segments, [](const elf::SegmentHeader& segment) {
    return segment.type == PT_LOAD && (segment.flags & PF_X) != 0;
  });
  if (code == segments.end()) return {};
  for (const RuntimeKind& kind : runtime_kinds) {
    const FoundRuntime found = may_hold(kind, path) ? kind.find_in(file, codes_) : nullptr;
    if (!found) warnings_.insert(fmt::format("{} has only native frames: {}", path, found.error().message));
    if (found && *found) return {*found, code->address - code->offset};
  }
  return {};
}

void ProcessTable::follow(records::RecordView record) {
  using records::RecordType;
  if (processes_.empty()) return;
  if (record.type() == RecordType::comm) {
    if (const auto comm = parse_comm(record); comm && comm->is_exec) processes_.erase(comm->pid);
    return;
  }
  const bool is_fork = record.type() == RecordType::fork;
  const auto task = is_fork || record.type() == RecordType::exit ? parse_task(record) : std::nullopt;
  if (!task || task->synthesized) return;
  if (!is_fork) return note_exit(task->pid, task->tid);
  if (task->tid != task->pid) return;
  processes_.erase(task->pid);
  if (const Instance* parent = find(task->parent_pid)) add(task->pid, *parent);
}

void ProcessTable::note_exit(Pid pid, Pid tid) {
  if (!processes_.contains(pid) || (tid != pid && !leaderless_.contains(pid))) return;
  const auto is_other = [&](Pid other) { return other != pid && other != tid; };
  if (std::ranges::any_of(kernel::Proc().threads(pid), is_other)) {
    leaderless_.insert(pid);
    return;
  }
  leaderless_.erase(pid);
  processes_.erase(pid);
}

}  // namespace scorch::runtimes
