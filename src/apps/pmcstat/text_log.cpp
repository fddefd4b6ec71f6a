#include "apps/pmcstat/text_log.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/text.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch::pmcstat {
namespace {

using pmclog::Kind;

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"') result += '\\';
    result += letter;
  }
  return result + '"';
}

/// hwpmc's flags for descendants, -W, -E and call chains.
uint32_t counter_flags(const perf_event_attr& attr) {
  return (attr.inherit && !attr.inherit_thread ? 2U : 0) | (attr.context_switch ? 4U : 0) |
         (attr.inherit_stat ? 8U : 0) | ((attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 ? 0x80U : 0);
}

}  // namespace

void TextLog::print(const pmclog::Entry& entry) {
  const uint32_t id = entry.counter;
  switch (entry.kind) {
    case Kind::close:
      return output_.write("closelog  \n");
    case Kind::drop:
      return output_.write("drop      \n");
    case Kind::initialize:
      return output_.print("initlog   {:#x} {}\n", entry.value, in_quotes(entry.text));
    case Kind::sample:
    case Kind::call_chain:
      return print_sample(entry);
    case Kind::allocate:
    case Kind::allocate_named:
      return output_.print("allocate  {:#x} {} {:#x}\n", id, in_quotes(entry.text), entry.flags);
    case Kind::attach:
      return output_.print("attach    {:#x} {} {}\n", id, entry.pid, in_quotes(entry.text));
    case Kind::detach:
      return output_.print("detach    {:#x} {}\n", id, entry.pid);
    case Kind::switch_value:
      return output_.print("cswval    {:#x} {} {}\n", id, entry.pid, entry.value);
    case Kind::exit_value:
      return output_.print("exitval   {:#x} {} {}\n", id, entry.pid, entry.value);
    case Kind::exec:
      return output_.print("exec      {:#x} {} {:#x} {}\n", id, entry.pid, entry.start, in_quotes(entry.text));
    case Kind::fork:
      return output_.print("fork      {} {}\n", entry.pid, entry.tid);
    case Kind::exit:
      return output_.print("exit      {}\n", entry.pid);
    case Kind::user_data:
      return output_.print("userdata  {:#x}\n", entry.value);
    case Kind::map_in:
      return output_.print("map-in    {} {:#x} {}\n", entry.pid, entry.start, in_quotes(entry.text));
    case Kind::map_out:
      return output_.print("map-out   {} {:#x} {:#x}\n", entry.pid, entry.start, entry.end);
    default:
      return;
  }
}

void TextLog::print_sample(const pmclog::Entry& entry) {
  if (!cpus_.empty() && !std::ranges::binary_search(cpus_, entry.cpu)) return;
  const char level = entry.in_user ? 'u' : 's';
  if (entry.kind == Kind::sample) {
    return output_.print("sample    {:#x} {} {:#x} {}\n", entry.counter, entry.pid, entry.addresses.front(), level);
  }
  output_.print("callchain {} {:#x} {} {} {}\n", entry.pid, entry.counter, entry.cpu, entry.addresses.size(), level);
  for (const uint64_t address : entry.addresses) {
    output_.print("...       {:#x}\n", address);
  }
}

void TextLog::start(const records::EventTable& events, const std::string& cpu_name) {
  events_ = events;
  print({.kind = Kind::initialize, .text = cpu_name});
  for (uint32_t index = 0; index < events.size(); ++index) {
    const records::Event& event = events.all()[index];
    if (event.attr.type == PERF_TYPE_SOFTWARE && event.attr.config == PERF_COUNT_SW_DUMMY) continue;
    print({.kind = Kind::allocate, .counter = index, .flags = counter_flags(event.attr), .text = event.name});
  }
}

void TextLog::add(records::RecordView record) {
  using records::RecordType;
  const RecordType type = record.type();
  if (type == RecordType::sample || type == RecordType::read) {
    const std::optional<EventId> event = events_.owner_of(record);
    if (event) type == RecordType::sample ? add_sample(record, *event) : add_count(record, *event);
  } else if (type == RecordType::mmap || type == RecordType::mmap2) {
    const auto mmap = records::parse_mmap(record);
    if (!mmap || (mmap->level != CpuLevel::kernel && (mmap->protection & PROT_EXEC) == 0)) return;
    print({.kind = Kind::map_in, .pid = mmap->pid, .start = raw(mmap->start), .text = std::string(mmap->path)});
  } else if (type == RecordType::comm) {
    const auto comm = records::parse_comm(record);
    if (comm && comm->is_exec) print({.kind = Kind::exec, .pid = comm->pid, .text = std::string(comm->name)});
  } else if (type == RecordType::fork || type == RecordType::exit) {
    const auto task = records::parse_task(record);
    if (!task || task->pid != task->tid || task->synthesized) return;
    if (type == RecordType::exit) return print({.kind = Kind::exit, .pid = task->pid});
    print({.kind = Kind::fork, .pid = task->parent_pid, .tid = task->pid});
  } else if (type == RecordType::lost || type == RecordType::lost_samples) {
    print({.kind = Kind::drop});
  }
}

void TextLog::add_sample(records::RecordView record, EventId event) {
  records::Sample sample;
  if (!records::parse_sample(events_[event].attr, record, sample)) return;
  pmclog::Entry entry{.kind = Kind::call_chain,
                      .counter = raw(event),
                      .pid = sample.pid,
                      .cpu = sample.cpu,
                      .in_user = sample.level == CpuLevel::user};
  for (size_t index = 0; index < sample.callchain.size(); ++index) {
    if (sample.callchain[index] < PERF_CONTEXT_MAX) entry.addresses.push_back(sample.callchain[index]);
  }
  if (entry.addresses.empty()) entry.addresses.push_back(raw(sample.ip));
  print(entry);
}

void TextLog::add_count(records::RecordView record, EventId event) {
  ByteCursor body(record.body());
  const Pid pid = body.i32();
  const Kind kind = body.i32() == whole_process ? Kind::exit_value : Kind::switch_value;
  const uint64_t value = body.u64();
  // Those of `perf record -s` mean something else, and belong to events that sample.
  if (body.ok() && events_[event].attr.sample_period == 0) {
    print({.kind = kind, .counter = raw(event), .pid = pid, .value = value});
  }
}

}  // namespace scorch::pmcstat
