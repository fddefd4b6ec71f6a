#include "perf/records/heap.h"

#include "perf/records/sideband.h"

namespace scorch::records {

void append_allocation_note(const AllocationNote& note, ByteBuffer& out) {
  ByteWriter writer(out);
  writer.u64(note.address);
  writer.u64(note.size);
  // Raw data and the 4 bytes of its size make whole words.
  writer.u32(0);
}

std::optional<AllocationNote> parse_allocation_note(Bytes raw) {
  ByteCursor cursor(raw);
  const AllocationNote note{.address = cursor.u64(), .size = cursor.u64()};
  return cursor.ok() ? std::optional(note) : std::nullopt;
}

void append_heap_release(const HeapRelease& release, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::finished_init, heap_release_misc, out);
  ByteWriter writer(out);
  writer.u64(release.time);
  writer.u64(release.address);
  writer.u32(static_cast<uint32_t>(release.pid));
  writer.u32(0);
  writer.patch(start + offsetof(perf_event_header, size), static_cast<uint16_t>(out.size() - start));
}

std::optional<HeapRelease> parse_heap_release(RecordView record) {
  ByteCursor cursor(record.body());
  const HeapRelease release{.time = cursor.u64(), .address = cursor.u64(), .pid = static_cast<Pid>(cursor.u32())};
  return is_heap_release(record) && cursor.ok() ? std::optional(release) : std::nullopt;
}

std::string_view name_of_heap_event(EventKind kind) {
  if (kind == EventKind::allocated_bytes) return "alloc";
  return kind == EventKind::bytes_at_peak ? "heap-peak" : "heap-live";
}

}  // namespace scorch::records
