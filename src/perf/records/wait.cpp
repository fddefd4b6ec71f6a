#include "perf/records/wait.h"

#include <array>

namespace scorch::records {
namespace {

constexpr auto wait_kind_names =
    std::to_array<std::string_view>({"unknown", "other", "lock", "disk", "network", "pipe", "sleep", "child",
                                     "page-fault", "poll", "signal", "terminal", "stopped"});
constexpr auto waker_kind_names = std::to_array<std::string_view>(
    {"[unknown]", "", "[another process]", "[kernel thread]", "[interrupt]", "[timer]"});

constexpr uint8_t continued_flag = 1;
constexpr uint8_t preempted_flag = 2;

}  // namespace

std::string_view name_of(WaitKind kind) {
  return wait_kind_names[raw(kind)];
}

std::string_view name_of(WakerKind kind) {
  return waker_kind_names[raw(kind)];
}

std::string_view name_of_wait_event(EventKind kind) {
  if (kind == EventKind::wall_time) return "wall";
  return kind == EventKind::blocked_time ? "off-cpu" : "runnable";
}

bool has_wait_notes(const Event& event) {
  return has_waits(event.kind()) && event.attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
         (event.attr.sample_type & PERF_SAMPLE_RAW) != 0;
}

void append_wait_note(const WaitNote& note, ByteBuffer& out) {
  ByteWriter writer(out);
  writer.u8((note.is_continued ? continued_flag : 0) | (note.was_preempted ? preempted_flag : 0));
  writer.u8(raw(note.kind));
  writer.u8(raw(note.waker.kind));
  writer.u8(0);
  writer.u64(note.length);
  writer.u64(note.ran);
  writer.i32(note.waker.pid);
  writer.i32(note.waker.tid);
  writer.u64(note.waker.chain.size());
  writer.bytes(note.waker.chain.bytes());
}

std::optional<WaitNote> parse_wait_note(Bytes raw) {
  ByteCursor cursor(raw);
  WaitNote note;
  const uint8_t flags = cursor.u8();
  note.is_continued = (flags & continued_flag) != 0;
  note.was_preempted = (flags & preempted_flag) != 0;
  const uint8_t kind = cursor.u8();
  note.kind = kind < wait_kind_names.size() ? WaitKind{kind} : WaitKind::other;
  const uint8_t waker = cursor.u8();
  note.waker.kind = waker < waker_kind_names.size() ? WakerKind{waker} : WakerKind::unknown;
  cursor.skip(1);
  note.length = cursor.u64();
  note.ran = cursor.u64();
  note.waker.pid = cursor.i32();
  note.waker.tid = cursor.i32();
  note.waker.chain = cursor.words(cursor.u64());
  return cursor.ok() ? std::optional(note) : std::nullopt;
}

}  // namespace scorch::records
