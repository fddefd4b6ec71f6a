#include "perf/records/sideband.h"

#include <sys/mman.h>

#include <bit>
#include <cassert>

#include "perf/records/stale_end.h"

namespace scorch::records {
namespace {

/// The kernel's own limit on a path, which keeps every record here within its size.
constexpr size_t longest_name = 4095;

void pad_record(size_t start, ByteBuffer& out) {
  ByteWriter(out).zeros((8 - (out.size() - start) % 8) % 8);
}

/// Older kernels leave the flag for a build id set for every listener that follows one that asked for ids. The record
/// then holds a device and an inode after all, and the device's major number reads as an id's size.
bool holds_build_id(RecordView mmap2) {
  if ((mmap2.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID) == 0) return false;
  ByteCursor cursor(mmap2.body());
  cursor.skip(32);
  const size_t size = cursor.u8();
  const bool has_high_bits = cursor.u8() != 0;
  if (size == 0 || size > BuildId::max_size || has_high_bits) return false;
  // SCSI disks have the major number 8, and some ids are 8 bytes long. But minor numbers are small, and ids random.
  cursor.skip(2);
  return size == BuildId::max_size || cursor.u32() >= 256;
}

}  // namespace

size_t sample_id_size(const perf_event_attr& attr) {
  constexpr uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                              PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
  return attr.sample_id_all ? 8 * std::popcount(attr.sample_type & fields) : 0;
}

std::optional<SampleId> parse_sample_id(const perf_event_attr& attr, RecordView record) {
  const size_t size = sample_id_size(attr);
  if (!attr.sample_id_all || !record.from_kernel() || size > record.body().size()) return std::nullopt;
  ByteCursor cursor(record.bytes().first(written_size(record, size)).last(size));
  SampleId id;
  if (attr.sample_type & PERF_SAMPLE_TID) {
    id.pid = cursor.i32();
    id.tid = cursor.i32();
  }
  if (attr.sample_type & PERF_SAMPLE_TIME) id.time = cursor.u64();
  if (attr.sample_type & PERF_SAMPLE_ID) id.id = cursor.u64();
  if (attr.sample_type & PERF_SAMPLE_STREAM_ID) id.stream_id = cursor.u64();
  if (attr.sample_type & PERF_SAMPLE_CPU) {
    id.cpu = cursor.u32();
    cursor.skip(4);
  }
  if (attr.sample_type & PERF_SAMPLE_IDENTIFIER) id.id = cursor.u64();
  return id;
}

std::optional<Mmap> parse_mmap(RecordView record) {
  ByteCursor cursor(record.body());
  Mmap mmap;
  mmap.level = record.level();
  mmap.pid = cursor.i32();
  mmap.tid = cursor.i32();
  mmap.start = RuntimeAddress{cursor.u64()};
  mmap.length = cursor.u64();
  mmap.page_offset = cursor.u64();
  if (record.type() == RecordType::mmap2) {
    if (holds_build_id(record)) {
      const size_t size = cursor.u8();
      cursor.skip(3);
      const Bytes id = cursor.bytes(BuildId::max_size);
      if (size <= id.size()) mmap.build_id = BuildId(id.first(size));
    } else {
      mmap.inode = {.major = cursor.u32(), .minor = cursor.u32(), .number = cursor.u64(), .generation = cursor.u64()};
    }
    mmap.protection = cursor.u32();
    mmap.flags = cursor.u32();
  } else if (!(record.misc() & PERF_RECORD_MISC_MMAP_DATA)) {
    mmap.protection = PROT_EXEC;
  }
  mmap.path = cursor.c_string();
  if (!cursor.ok()) return std::nullopt;
  return mmap;
}

std::optional<Comm> parse_comm(RecordView record) {
  ByteCursor cursor(record.body());
  const Comm comm{.pid = cursor.i32(),
                  .tid = cursor.i32(),
                  .name = cursor.c_string(),
                  .is_exec = (record.misc() & PERF_RECORD_MISC_COMM_EXEC) != 0};
  if (!cursor.ok()) return std::nullopt;
  return comm;
}

std::optional<Task> parse_task(RecordView record) {
  ByteCursor cursor(record.body());
  const Task task{.pid = cursor.i32(),
                  .parent_pid = cursor.i32(),
                  .tid = cursor.i32(),
                  .parent_tid = cursor.i32(),
                  .time = cursor.u64(),
                  .synthesized = (record.misc() & PERF_RECORD_MISC_FORK_EXEC) != 0};
  if (!cursor.ok()) return std::nullopt;
  return task;
}

std::optional<Ksymbol> parse_ksymbol(RecordView record) {
  ByteCursor cursor(record.body());
  const Ksymbol symbol{.start = RuntimeAddress{cursor.u64()},
                       .length = cursor.u32(),
                       .kind = cursor.u16(),
                       .unregistered = (cursor.u16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0,
                       .name = cursor.c_string()};
  if (!cursor.ok()) return std::nullopt;
  return symbol;
}

std::optional<uint64_t> parse_lost(RecordView record) {
  ByteCursor cursor(record.body());
  if (record.type() == RecordType::lost) cursor.skip(8);
  const uint64_t count = cursor.u64();
  if (!cursor.ok()) return std::nullopt;
  return count;
}

size_t begin_record(RecordType type, uint16_t misc, ByteBuffer& out) {
  const size_t start = out.size();
  ByteWriter(out).write(perf_event_header{.type = raw(type), .misc = misc});
  return start;
}

void end_record(size_t start, ByteBuffer& out) {
  pad_record(start, out);
  assert(out.size() - start <= RecordView::max_size);
  ByteWriter(out).patch(start + offsetof(perf_event_header, size), static_cast<uint16_t>(out.size() - start));
}

void end_record(size_t start, const perf_event_attr& attr, const SampleId& id, ByteBuffer& out) {
  pad_record(start, out);
  ByteWriter writer(out);
  const uint64_t fields = attr.sample_id_all ? attr.sample_type : 0;
  if (fields & PERF_SAMPLE_TID) {
    writer.i32(id.pid);
    writer.i32(id.tid);
  }
  if (fields & PERF_SAMPLE_TIME) writer.u64(id.time);
  if (fields & PERF_SAMPLE_ID) writer.u64(id.id);
  if (fields & PERF_SAMPLE_STREAM_ID) writer.u64(id.stream_id);
  if (fields & PERF_SAMPLE_CPU) {
    writer.u32(id.cpu);
    writer.u32(0);
  }
  if (fields & PERF_SAMPLE_IDENTIFIER) writer.u64(id.id);
  end_record(start, out);
}

void append_mmap(const perf_event_attr& attr, const Mmap& mmap, const SampleId& id, ByteBuffer& out) {
  uint16_t misc = raw(mmap.level);
  if (!mmap.build_id.empty()) misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
  if (!(mmap.protection & PROT_EXEC) && mmap.level == CpuLevel::user) misc |= PERF_RECORD_MISC_MMAP_DATA;
  const size_t start = begin_record(RecordType::mmap2, misc, out);
  ByteWriter writer(out);
  writer.i32(mmap.pid);
  writer.i32(mmap.tid);
  writer.u64(raw(mmap.start));
  writer.u64(mmap.length);
  writer.u64(mmap.page_offset);
  if (mmap.build_id.empty()) {
    writer.u32(mmap.inode.major);
    writer.u32(mmap.inode.minor);
    writer.u64(mmap.inode.number);
    writer.u64(mmap.inode.generation);
  } else {
    const Bytes build_id = mmap.build_id.bytes();
    writer.u8(static_cast<uint8_t>(build_id.size()));
    writer.zeros(3);
    writer.bytes(build_id);
    writer.zeros(BuildId::max_size - build_id.size());
  }
  writer.u32(mmap.protection);
  writer.u32(mmap.flags);
  writer.c_string(mmap.path.substr(0, longest_name));
  end_record(start, attr, id, out);
}

void append_comm(const perf_event_attr& attr, const Comm& comm, const SampleId& id, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::comm, comm.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, out);
  ByteWriter writer(out);
  writer.i32(comm.pid);
  writer.i32(comm.tid);
  writer.c_string(comm.name.substr(0, longest_name));
  end_record(start, attr, id, out);
}

void append_task(const perf_event_attr& attr, RecordType type, const Task& task, const SampleId& id, ByteBuffer& out) {
  const size_t start = begin_record(type, task.synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0, out);
  ByteWriter writer(out);
  writer.i32(task.pid);
  writer.i32(task.parent_pid);
  writer.i32(task.tid);
  writer.i32(task.parent_tid);
  writer.u64(task.time);
  end_record(start, attr, id, out);
}

void append_ksymbol(const perf_event_attr& attr, const Ksymbol& symbol, const SampleId& id, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::ksymbol, 0, out);
  ByteWriter writer(out);
  writer.u64(raw(symbol.start));
  writer.u32(symbol.length);
  writer.u16(symbol.kind);
  writer.u16(symbol.unregistered ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0);
  writer.c_string(symbol.name.substr(0, longest_name));
  end_record(start, attr, id, out);
}

void append_thinning_mark(const perf_event_attr& attr, const SampleId& id, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::lost_samples, dropped_by_a_filter, out);
  ByteWriter(out).u64(0);
  end_record(start, attr, id, out);
}

bool is_thinning_mark(RecordView record) {
  return record.type() == RecordType::lost_samples && record.misc() == dropped_by_a_filter && parse_lost(record) == 0U;
}

void append_lost(const perf_event_attr& attr, uint64_t count, const SampleId& id, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::lost, 0, out);
  ByteWriter writer(out);
  writer.u64(id.id);
  writer.u64(count);
  end_record(start, attr, id, out);
}

}  // namespace scorch::records
