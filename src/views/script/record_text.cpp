#include "views/script/record_text.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "base/text.h"
#include "perf/file/hardware.h"
#include "perf/records/sideband.h"

namespace scorch::script {
namespace {

using records::RecordType;
using records::RecordView;

std::string next_name(ByteCursor& body) {
  return printable(text_before_nul(body.rest()));
}

bool describe_mmap(LineBuffer& line, RecordView record) {
  const auto mmap = records::parse_mmap(record);
  if (!mmap) return false;
  const auto hex = [](uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); };
  line.print(" {}/{}: [{}({}) @ {}", mmap->pid, mmap->tid, hex(raw(mmap->start)), hex(mmap->length),
             hex(mmap->page_offset));
  if (record.type() == RecordType::mmap) {
    line.text(record.misc() & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
  } else {
    const Inode& inode = mmap->inode;
    if (record.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      line.print(" <{}>", mmap->build_id.hex());
    } else {
      line.print(" {:02x}:{:02x} {} {}", inode.major, inode.minor, inode.number, inode.generation);
    }
    line.print("]: {}{}{}{} ", mmap->protection & PROT_READ ? 'r' : '-', mmap->protection & PROT_WRITE ? 'w' : '-',
               mmap->protection & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p');
  }
  line.name(mmap->path);
  return true;
}

void describe_switch(LineBuffer& line, RecordView record, ByteCursor& body) {
  const bool out = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT) != 0;
  const bool preempted = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
  line.print(" {:<3} {:<7}", out ? "OUT" : "IN", out && preempted ? "preempt" : "");
  if (record.type() == RecordType::context_switch) return;
  line.print("  {} pid/tid: {:5}", out ? "next" : "prev", body.i32());
  line.print("/{:<5}", body.i32());
}

void describe_namespaces(LineBuffer& line, ByteCursor& body) {
  static constexpr std::array kinds = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
  line.print(" {}", body.i32());
  line.print("/{}", body.i32());
  const Words links(body.items(body.u64(), 16));
  const size_t count = links.size() / 2;
  line.print(" - nr_namespaces: {}\n\t\t[", count);
  for (size_t index = 0; index < count; ++index) {
    if (index != 0) line.text(index % 4 == 0 ? ", \n\t\t " : ", ");
    line.print("{}/{}: {}/{:#x}", index, index < kinds.size() ? kinds[index] : "UNKNOWN", links[index * 2],
               links[index * 2 + 1]);
  }
  line.put(']');
}

void describe_id_index(LineBuffer& line, ByteCursor& body) {
  const Words entries(body.items(body.u64(), 32));
  line.print(" nr: {}", entries.size() / 4);
  for (size_t at = 0; at < entries.size(); at += 4) {
    line.print("\n ... id: {}  idx: {}  cpu: {}  tid: {}", entries[at], entries[at + 1],
               static_cast<int64_t>(entries[at + 2]), static_cast<int64_t>(entries[at + 3]));
  }
}

void describe_thread_map(LineBuffer& line, ByteCursor& body) {
  const Words entries(body.items(body.u64(), 24));
  line.print(" nr: {} thread{}: ", entries.size() / 3, entries.size() > 3 ? "s" : "");
  for (size_t at = 0; at < entries.size(); at += 3) {
    line.print("{}{}", at == 0 ? "" : ", ", static_cast<int32_t>(entries[at]));
  }
}

void describe_cpu_map(LineBuffer& line, ByteCursor& body) {
  enum Kind : uint16_t { list, mask, range };
  const uint16_t kind = body.u16();
  const uint16_t count = body.u16();
  line.text(": ");
  if (kind == list) {
    for (uint16_t index = 0; index < count && body.ok(); ++index) {
      line.print("{}{}", index == 0 ? "" : ",", body.read<int16_t>());
    }
  } else if (kind == mask) {
    const uint16_t word_size = body.u16();
    if (word_size == 8) body.skip(4);
    line.text(perfdata::bit_ranges(body.items(count, word_size)));
  } else if (kind == range) {
    line.print("{}", body.u16());
    line.print("-{}", body.u16());
  }
}

void describe_event_update(LineBuffer& line, ByteCursor& body) {
  enum Kind : uint64_t { unit, scale, name, cpus };
  const uint64_t kind = body.u64();
  line.print("\n... id:    {}", body.u64());
  if (kind == unit) line.print("\n... unit:  {}", next_name(body));
  if (kind == scale) line.print("\n... scale: {:f}", body.read<double>());
  if (kind == name) line.print("\n... name:  {}", next_name(body));
  if (kind == cpus) {
    line.text("\n... ");
    describe_cpu_map(line, body);
  }
}

/// Writes `layout`, with the body's next value for each of %d (32 bits), %h (16 bits), %u and %x (64 bits) and %s.
void describe_by_layout(LineBuffer& line, std::string_view layout, ByteCursor& body) {
  for (size_t at = 0; at < layout.size(); ++at) {
    if (layout[at] != '%') {
      line.put(layout[at]);
      continue;
    }
    switch (layout[++at]) {
      case 'd':
        line.decimal(body.i32());
        break;
      case 'h':
        line.decimal(body.u16());
        break;
      case 'u':
        line.decimal(body.u64());
        break;
      case 'x':
        line.hex(body.u64());
        break;
      default:
        line.text(next_name(body));
    }
  }
}

std::string_view layout_of_record(RecordType type) {
  switch (type) {
    case RecordType::lost:
      return ": id:%u: lost:%u";
    case RecordType::lost_samples:
      return ": lost samples :%u";
    case RecordType::throttle:
    case RecordType::unthrottle:
      return ": time: %u id: %u stream_id: %u";
    case RecordType::read:
      return ": %d %d %u";
    case RecordType::aux:
      return " offset: 0x%x size: 0x%x flags: 0x%x";
    case RecordType::itrace_start:
      return " pid: %d tid: %d";
    case RecordType::ksymbol:
      return " addr %x len %d type %h flags 0x%h name %s";
    case RecordType::bpf_event:
      return " type %h, flags %h, id %d";
    case RecordType::cgroup:
      return " cgroup: %u %s";
    case RecordType::text_poke:
      return " %x old len %h new len %h";
    case RecordType::aux_output_hw_id:
      return " hw_id: 0x%x";
    case RecordType::callchain_deferred:
      return " cookie: 0x%x nr: %u";
    case RecordType::header_attr:
      return " type: %d size: %d config: 0x%x";
    case RecordType::header_event_type:
      return " id: %u name: %s";
    case RecordType::header_tracing_data:
      return " size: %d";
    case RecordType::header_feature:
      return " feature: %u";
    case RecordType::auxtrace_info:
      return " type: %d";
    case RecordType::auxtrace:
      return " size: 0x%x  offset: 0x%x  ref: 0x%x  idx: %d  tid: %d  cpu: %d";
    case RecordType::auxtrace_error:
      return " type: %d code: %d cpu: %d pid: %d tid: %d";
    case RecordType::stat:
      return "\n... id %u, cpu %d, thread %d\n... value %u, enabled %u, running %u";
    case RecordType::stat_round:
      return "\n... type %u, time %u";
    case RecordType::time_conv:
      return "\n... Time Shift      %u\n... Time Multiplier %u\n... Time Zero       %u";
    default:
      return "";
  }
}

/// False if the record is too short.
bool describe_body(LineBuffer& line, RecordView record) {
  ByteCursor body(record.body());
  switch (record.type()) {
    case RecordType::mmap:
    case RecordType::mmap2:
      return describe_mmap(line, record);
    case RecordType::comm: {
      const auto comm = records::parse_comm(record);
      if (comm) line.print("{}: {}:{}/{}", comm->is_exec ? " exec" : "", printable(comm->name), comm->pid, comm->tid);
      return comm.has_value();
    }
    case RecordType::fork:
    case RecordType::exit: {
      const auto task = records::parse_task(record);
      if (task) line.print("({}:{}):({}:{})", task->pid, task->tid, task->parent_pid, task->parent_tid);
      return task.has_value();
    }
    case RecordType::context_switch:
    case RecordType::context_switch_cpu_wide:
      describe_switch(line, record, body);
      break;
    case RecordType::namespaces:
      describe_namespaces(line, body);
      break;
    case RecordType::id_index:
      describe_id_index(line, body);
      break;
    case RecordType::thread_map:
      describe_thread_map(line, body);
      break;
    case RecordType::cpu_map:
      describe_cpu_map(line, body);
      break;
    case RecordType::event_update:
      describe_event_update(line, body);
      break;
    default:
      describe_by_layout(line, layout_of_record(record.type()), body);
  }
  return body.ok();
}

}  // namespace

std::string record_label(RecordType type) {
  return is_known(type) ? std::string(records::record_type_name(type)) : fmt::format("UNKNOWN_{}", raw(type));
}

void write_record_text(LineBuffer& line, RecordView record) {
  line.print("PERF_RECORD_{}", record_label(record.type()));
  LineBuffer body;
  line.text(describe_body(body, record) ? body.view() : ": too short");
}

}  // namespace scorch::script
