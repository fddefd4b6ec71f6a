// Synthetic recordings in a few lines. A test that includes this lists `perfdata` in its USES.
//
//   RecordingBuilder builder;
//   builder.comm(7, "app").mmap(7, 0x400000, 0x1000, "/bin/app").sample(7, {0x400010, 0x400200});
//   const std::string path = builder.write(folder / "perf.data");
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "perf/file/writer.h"
#include "perf/records/command_line.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"
#include "support/results.h"

namespace scorch::test {

/// Records are written in the order of the calls. Each is a microsecond later than the one before, unless `at` says
/// otherwise.
class RecordingBuilder {
 public:
  static constexpr uint64_t default_period = 1000;
  static constexpr uint64_t default_fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                             PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                                             PERF_SAMPLE_CALLCHAIN;

  /// A cpu-clock event by any name, to adjust and pass to the constructor.
  static records::Event event(std::string name, uint64_t fields = default_fields) {
    records::Event made{.name = std::move(name)};
    made.attr.type = PERF_TYPE_SOFTWARE;
    made.attr.size = sizeof made.attr;
    made.attr.sample_period = default_period;
    made.attr.sample_type = fields;
    made.attr.sample_id_all = 1;
    return made;
  }

  /// An event with no ids gets one: 100 plus its position.
  explicit RecordingBuilder(std::vector<records::Event> events = {event("cpu-clock")}) {
    for (size_t index = 0; index < events.size(); ++index) {
      if (events[index].ids.empty()) events[index].ids = {100 + index};
    }
    events_ = records::EventTable(std::move(events));
    features.hostname = "synthetic";
    features.machine = "x86_64";
  }

  perfdata::Features features;
  std::optional<perfdata::Trailer> trailer;

  /// The time of the next record.
  RecordingBuilder& at(Timestamp time) {
    time_ = time;
    return *this;
  }

  /// The event of the records that follow.
  RecordingBuilder& use_event(size_t index) {
    event_ = static_cast<EventId>(index);
    return *this;
  }

  RecordingBuilder& comm(const records::Comm& comm) {
    records::append_comm(attr(), comm, next_id(comm.pid, comm.tid), records_);
    return *this;
  }
  RecordingBuilder& comm(Pid pid, std::string_view name) { return comm({.pid = pid, .tid = pid, .name = name}); }
  RecordingBuilder& exec(Pid pid, std::string_view name) { return comm({pid, pid, name, true}); }

  RecordingBuilder& mmap(const records::Mmap& mmap) {
    records::append_mmap(attr(), mmap, next_id(mmap.pid, mmap.tid), records_);
    return *this;
  }
  /// Executable user code.
  RecordingBuilder& mmap(Pid pid, uint64_t start, uint64_t length, std::string_view path, uint64_t page_offset = 0) {
    return mmap({.pid = pid,
                 .tid = pid,
                 .start = RuntimeAddress{start},
                 .length = length,
                 .page_offset = page_offset,
                 .protection = PROT_READ | PROT_EXEC,
                 .flags = MAP_PRIVATE,
                 .path = path});
  }

  RecordingBuilder& task(records::RecordType type, records::Task task) {
    task.time = time_;
    records::append_task(attr(), type, task, next_id(task.pid, task.tid), records_);
    return *this;
  }
  RecordingBuilder& fork(Pid parent, Pid child) {
    return task(records::RecordType::fork, {child, parent, child, parent});
  }
  RecordingBuilder& thread(Pid pid, Pid tid) { return task(records::RecordType::fork, {pid, pid, tid, pid}); }
  RecordingBuilder& exit(Pid pid) { return task(records::RecordType::exit, {pid, pid, pid, pid}); }

  RecordingBuilder& command_line(const records::CommandLine& line) {
    records::append_command_line(line, records_);
    return *this;
  }

  RecordingBuilder& lost(uint64_t count) {
    records::append_lost(attr(), count, next_id(0, 0), records_);
    return *this;
  }

  /// Any sample. Its id and time are filled in where they are 0.
  RecordingBuilder& sample(records::Sample sample) {
    const records::SampleId id = next_id(sample.pid, sample.tid);
    if (sample.id == 0) sample.id = id.id;
    if (sample.time == 0) sample.time = id.time;
    records::append_sample(attr(), sample, records_);
    return *this;
  }
  /// A sample in user code, with its stack innermost first.
  RecordingBuilder& sample(Pid pid, std::vector<uint64_t> stack, uint64_t period = default_period) {
    const RuntimeAddress ip{stack.at(0)};
    stack.insert(stack.begin(), PERF_CONTEXT_USER);
    return sample({.level = CpuLevel::user,
                   .ip = ip,
                   .pid = pid,
                   .tid = pid,
                   .cpu = 0,
                   .period = period,
                   .callchain = Words(std::span<const uint64_t>(stack))});
  }

  /// A record of any type. One of the kernel's gets its trailer.
  RecordingBuilder& record(records::RecordType type, Bytes body, uint16_t misc = 0, Pid pid = 0) {
    const size_t start = records::begin_record(type, misc, records_);
    ByteWriter(records_).bytes(body);
    if (type < records::RecordType::header_attr) {
      records::end_record(start, attr(), next_id(pid, pid), records_);
    } else {
      records::end_record(start, records_);
    }
    return *this;
  }

  RecordingBuilder& round() { return record(records::RecordType::finished_round, {}); }

  const records::EventTable& events() const { return events_; }
  /// The records so far, back to back.
  Bytes records() const { return records_; }

  /// Uncompressed unless asked. Returns `path`.
  std::string write(const std::string& path, const perfdata::WriterOptions& options = {.compression_level = 0}) const {
    write_to(must(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0600)), options);
    return path;
  }

  /// The file's contents, for `Reader::from_bytes`.
  ByteBuffer bytes(const perfdata::WriterOptions& options = {.compression_level = 0}) const {
    const FileDescriptor memory(memfd_create("recording", MFD_CLOEXEC));
    write_to(FileDescriptor(dup(memory.get())), options);
    lseek(memory.get(), 0, SEEK_SET);
    const std::string contents = must(read_all(memory.get()));
    return {contents.begin(), contents.end()};
  }

  void write_to(FileDescriptor file, const perfdata::WriterOptions& options) const {
    perfdata::Writer writer = must(perfdata::Writer::create(std::move(file), events_, features, options));
    for (const records::RecordView record : records::RecordRange(records_)) {
      if (record.type() == records::RecordType::finished_round) {
        must(writer.commit());
      } else {
        writer.add(record);
      }
    }
    must(writer.finish(features));
    if (trailer && !options.pipe) must(writer.append_trailer(*trailer));
  }

 private:
  const perf_event_attr& attr() const { return events_[event_].attr; }

  records::SampleId next_id(Pid pid, Pid tid) {
    return {.pid = pid, .tid = tid, .time = std::exchange(time_, time_ + 1000), .id = events_[event_].ids.front()};
  }

  records::EventTable events_;
  EventId event_{};
  Timestamp time_ = 1'000'000'000;
  ByteBuffer records_;
};

}  // namespace scorch::test
