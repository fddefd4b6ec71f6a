// What a sample of `off-cpu` or `runnable` says beyond its stack and its period. It is the sample's raw data, which
// perf passes over. See docs/internals/waits.md.
//
// Recordings hold the numbers of these enums. Never change or reuse one.
#pragma once

#include <optional>
#include <string_view>

#include "perf/records/event.h"

namespace scorch::records {

/// What a blocked thread waits for.
enum class WaitKind : uint8_t {
  unknown = 0,
  other = 1,
  lock = 2,
  disk = 3,
  network = 4,
  pipe = 5,
  sleep = 6,
  child = 7,
  page_fault = 8,
  /// For any of several descriptors, where the wake-up does not tell which.
  poll = 9,
  signal = 10,
  terminal = 11,
  /// By a signal or a debugger.
  stopped = 12,
};

/// "lock", "page-fault"
std::string_view name_of(WaitKind kind);

enum class WakerKind : uint8_t {
  unknown = 0,
  /// A thread that was recorded. Only this kind has ids and user frames.
  thread = 1,
  other_process = 2,
  kernel_thread = 3,
  interrupt = 4,
  timer = 5,
};

/// "[timer]". Empty for a thread, which has a name of its own.
std::string_view name_of(WakerKind kind);

/// Who ended a wait.
struct Waker {
  WakerKind kind = WakerKind::unknown;
  Pid pid = -1;
  Pid tid = -1;
  /// As a sample's, and it starts at the instruction that woke. It may be empty.
  Words chain;
};

/// The sample's time is the end of the wait. Its period is the wait's length, or more if it also stands for short waits
/// that were not kept.
struct WaitNote {
  Nanoseconds length = 0;
  /// How long the thread has run since its sample of either event before this one.
  Nanoseconds ran = 0;
  WaitKind kind = WaitKind::unknown;
  /// An earlier sample has the first part of this wait.
  bool is_continued = false;
  /// The thread was made to give up its CPU. Otherwise it was runnable after a wake-up, or blocked.
  bool was_preempted = false;
  Waker waker;
};

/// "off-cpu", "runnable" or "wall", for a kind that `has_waits`.
std::string_view name_of_wait_event(EventKind kind);

/// Whether the event's samples have notes. Blocked time from perf, and from scorch 0.1, has none.
bool has_wait_notes(const Event& event);

void append_wait_note(const WaitNote& note, ByteBuffer& out);
/// The result points into `raw`. Kinds that only a later version knows are `other` and `unknown`.
std::optional<WaitNote> parse_wait_note(Bytes raw);

}  // namespace scorch::records
