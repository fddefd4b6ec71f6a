#include "sources/pmclog/translate.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "base/text.h"
#include "code/elf/elf_file.h"
#include "code/store/binary_store.h"
#include "perf/file/writer.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch::pmclog {
namespace {

using elf::ElfFile;
using elf::SegmentHeader;

constexpr uint64_t page_mask = 4095;

bool is_sample(const Entry& entry) {
  return (entry.kind == Kind::sample || entry.kind == Kind::call_chain) && !entry.addresses.empty();
}

bool is_code(const SegmentHeader& segment) {
  return segment.type == PT_LOAD && (segment.flags & PF_X) != 0;
}

std::string interpreter_of(const ElfFile& file) {
  for (const SegmentHeader& segment : file.headers().segments) {
    if (segment.type != PT_INTERP) continue;
    return std::string(text_before_nul(elf::bytes_within(file.image(), segment.offset, segment.file_size)));
  }
  return {};
}

perf_event_attr translated_attr() {
  perf_event_attr attr{};
  attr.type = PERF_TYPE_RAW;
  attr.size = sizeof attr;
  attr.sample_period = 1;
  attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                     PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  attr.sample_id_all = 1;
  return attr;
}

class Translator {
 public:
  Translator(const Log& log, store::BinaryStore& binaries, std::string kernel_path)
      : log_(log), binaries_(binaries), root_(binaries.options().symfs), kernel_path_(std::move(kernel_path)) {
    const std::string usual = root_ + "/boot/kernel/kernel";
    if (kernel_path_.empty() && !root_.empty() && binaries_.file_at(usual) != nullptr) kernel_path_ = usual;
  }

  Result<Translation> run() {
    constexpr size_t most_events = 4096;
    constexpr size_t records_in_a_round = 4096;
    log_.for_each([this](const Entry& entry) { learn_event(entry); });
    if (events_.size() > most_events) return fail("it is corrupt: its samples name {} events", events_.size());
    if (events_.empty()) events_.push_back({attr_, "none", {1}});

    const FileDescriptor file(memfd_create("pmclog", MFD_CLOEXEC));
    if (!file) return fail_system(errno, "cannot make a temporary file");
    SCORCH_ASSIGN(perfdata::Writer writer,
                  perfdata::Writer::create(FileDescriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, 0)),
                                           records::EventTable(events_), features_, {.compression_level = 1}));
    size_t count = 0;
    Result<> committed;
    log_.for_each([&](const Entry& entry) {
      buffer_.clear();
      add(entry);
      for (const records::RecordView record : records::RecordRange(buffer_)) {
        writer.add(record);
      }
      if (++count % records_in_a_round == 0 && committed) committed = writer.commit();
    });
    SCORCH_TRY(committed);
    SCORCH_TRY(writer.finish(features_));
    SCORCH_ASSIGN(const std::string bytes, read_all(file.get()));
    return Translation{{bytes.begin(), bytes.end()}, kernel_path_, warnings()};
  }

 private:
  struct Counter {
    std::string name;
    uint64_t period = 1;
    /// Of its event in the recording. Counters of one name, as for each CPU, share it.
    uint64_t id = 0;
  };

  void learn_event(const Entry& entry) {
    if (entry.kind == Kind::initialize) features_.cpu_description = entry.text;
    if (entry.kind == Kind::allocate || entry.kind == Kind::allocate_named) {
      Counter& counter = counters_[entry.counter];
      if (counter.name.empty() || entry.kind == Kind::allocate_named) counter.name = entry.text;
      if (entry.value != 0) counter.period = entry.value;
    }
    if (!is_sample(entry)) return;
    if (features_.first_sample_time == 0) features_.first_sample_time = entry.time;
    features_.last_sample_time = entry.time;

    Counter& counter = counters_[entry.counter];
    if (counter.id != 0) return;
    if (counter.name.empty()) counter.name = fmt::format("pmc-{:#x}", entry.counter);
    const auto [known, is_new] = ids_.try_emplace(counter.name, events_.size() + 1);
    counter.id = known->second;
    if (is_new) events_.push_back({attr_, counter.name, {counter.id}});
  }

  void add(const Entry& entry) {
    id_ = {.pid = entry.pid, .tid = entry.pid, .time = entry.time, .id = 1};
    if (is_sample(entry)) return add_sample(entry);
    switch (entry.kind) {
      case Kind::drop:
        ++drops_;
        return;
      case Kind::attach:
      case Kind::process_create:
        name_process(entry, false);
        if (entry.kind == Kind::attach) map_fixed_program(entry.text);
        return;
      case Kind::exec:
        name_process(entry, true);
        return map_exec(entry);
      case Kind::fork:
        threads_.insert(entry.tid);
        names_[entry.tid] = names_[entry.pid];
        return records::append_task(attr_, records::RecordType::fork,
                                    {entry.tid, entry.pid, entry.tid, entry.pid, entry.time}, id_, buffer_);
      case Kind::thread_create:
        threads_.insert(entry.tid);
        return records::append_comm(attr_, {entry.pid, entry.tid, entry.text.substr(0, 255)}, id_, buffer_);
      case Kind::map_in:
        return entry.pid == kernel_pid ? map_kernel(entry) : map_library(entry);
      case Kind::map_out:
        // perf has no record for this, but memory without code hides what was there.
        if (entry.pid == kernel_pid || entry.end <= entry.start) return;
        return map({.start = RuntimeAddress{entry.start}, .length = entry.end - entry.start, .path = "//anon"});
      default:
        return;
    }
  }

  void name_process(const Entry& entry, bool is_exec) {
    const std::string& name = names_[entry.pid] = base_name(entry.text).substr(0, 255);
    threads_.insert(entry.pid);
    records::append_comm(attr_, {entry.pid, entry.pid, name, is_exec}, id_, buffer_);
  }

  void add_sample(const Entry& entry) {
    if (threads_.insert(entry.tid).second && !names_[entry.pid].empty()) {
      records::append_comm(attr_, {entry.pid, entry.tid, names_[entry.pid]}, id_, buffer_);
    }
    bool in_user = entry.in_user;
    chain_.assign(1, in_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL);
    for (const uint64_t address : entry.addresses) {
      if (address >= PERF_CONTEXT_MAX) break;
      // A kernel's chain may go on into the program that called it.
      if (!in_user && chain_.size() > 1 && log_.is_64_bit() && address >> 63 == 0) {
        in_user = true;
        chain_.push_back(PERF_CONTEXT_USER);
      }
      chain_.push_back(address);
    }
    const Counter& counter = counters_[entry.counter];
    records::append_sample(attr_,
                           {.level = entry.in_user ? CpuLevel::user : CpuLevel::kernel,
                            .ip = RuntimeAddress{entry.addresses.front()},
                            .pid = entry.pid,
                            .tid = entry.tid,
                            .time = entry.time,
                            .id = counter.id,
                            .cpu = entry.cpu,
                            .period = counter.period,
                            .callchain = Words(std::span<const uint64_t>(chain_))},
                           buffer_);
  }

  /// This machine's own files are never those of the log, so without a root there are none.
  const ElfFile* find(const std::string& path) {
    constexpr size_t longest_path = 4096;
    if (path.empty() || path.size() > longest_path) return nullptr;
    const ElfFile* file = root_.empty() ? nullptr : binaries_.file_at(root_ + "/" + path);
    if (file == nullptr) missing_.insert(path);
    return file;
  }

  void map(records::Mmap mmap) {
    mmap.pid = mmap.tid = id_.pid;
    records::append_mmap(attr_, mmap, id_, buffer_);
  }

  void map_code(const ElfFile& file, const std::string& path, uint64_t bias) {
    for (const SegmentHeader& segment : file.headers().segments) {
      if (!is_code(segment)) continue;
      map({.start = RuntimeAddress{segment.address + bias},
           .length = segment.memory_size,
           .page_offset = segment.offset,
           .build_id = file.build_id(),
           .protection = PROT_READ | PROT_EXEC,
           .path = path});
    }
  }

  void map_fixed_program(const std::string& path) {
    const ElfFile* file = find(path);
    if (file != nullptr && file->headers().type == ET_EXEC) map_code(*file, path, 0);
  }

  /// The entry point of a dynamic program is that of its linker.
  void map_exec(const Entry& entry) {
    map_fixed_program(entry.text);
    const ElfFile* program = find(entry.text);
    if (program == nullptr) return;
    const std::string linker_path = interpreter_of(*program);
    if (program->headers().type == ET_DYN && (entry.program_base || linker_path.empty())) {
      map_code(*program, entry.text, entry.program_base.value_or(entry.start - raw(program->entry_point())));
    }
    if (const ElfFile* linker = find(linker_path)) {
      map_code(*linker, linker_path, entry.start - (entry.program_base ? 0 : raw(linker->entry_point())));
    }
  }

  /// The address is that of the first page of code.
  void map_library(const Entry& entry) {
    const ElfFile* file = find(entry.text);
    if (file == nullptr) return;
    const std::vector<SegmentHeader>& segments = file->headers().segments;
    const auto code = std::ranges::find_if(segments, is_code);
    if (code == segments.end()) return;
    map_code(*file, entry.text, file->headers().type == ET_EXEC ? 0 : entry.start - (code->address & ~page_mask));
  }

  void map_kernel(const Entry& entry) {
    records::Mmap mmap{.level = CpuLevel::kernel, .start = RuntimeAddress{entry.start}, .protection = PROT_EXEC};
    if (!entry.text.ends_with(".ko")) {
      mmap.length = UINT64_MAX - entry.start;
      mmap.path = "[kernel.kallsyms]";
      return map(mmap);
    }
    const std::string name(base_name(entry.text));
    const std::string beside_kernel = kernel_path_.substr(0, kernel_path_.rfind('/') + 1) + name;
    const ElfFile* file = kernel_path_.empty() ? nullptr : binaries_.file_at(beside_kernel);
    if (file == nullptr) file = find("/boot/modules/" + name);
    if (file == nullptr) return;
    for (const elf::SectionHeader& section : file->headers().sections) {
      if ((section.flags & SHF_EXECINSTR) != 0) mmap.length = std::max(mmap.length, section.address + section.size);
    }
    const std::string path = "/boot/kernel/" + name;
    mmap.path = path;
    mmap.build_id = file->build_id();
    map(mmap);
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all = log_.warnings();
    if (drops_ > 0) all.push_back(fmt::format("the kernel dropped records {} times while it wrote this log", drops_));
    if (!missing_.empty()) {
      all.push_back(
          fmt::format("{} of the log's binaries were not found, such as {}. Name a copy of the FreeBSD machine's root "
                      "with --symfs, or with -r in pmcstat",
                      missing_.size(), *missing_.begin()));
    }
    return all;
  }

  const Log& log_;
  store::BinaryStore& binaries_;
  std::string root_;
  std::string kernel_path_;
  perf_event_attr attr_ = translated_attr();
  perfdata::Features features_{.os_release = "FreeBSD"};
  std::vector<records::Event> events_;
  std::map<uint32_t, Counter> counters_;
  std::map<std::string, uint64_t> ids_;
  std::map<Pid, std::string> names_;
  std::set<Pid> threads_;
  std::set<std::string> missing_;
  uint64_t drops_ = 0;

  records::SampleId id_;
  std::vector<uint64_t> chain_;
  ByteBuffer buffer_;
};

}  // namespace

Result<Translation> translate(Bytes log, store::BinaryStore& binaries, const std::string& kernel_path) {
  SCORCH_ASSIGN(const Log parsed, Log::parse(log));
  return Translator(parsed, binaries, kernel_path).run();
}

}  // namespace scorch::pmclog
