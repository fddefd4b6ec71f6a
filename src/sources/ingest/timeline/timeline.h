// Each thread's waits and samples in time order, before anything has a name. Whatever needs more than one sample at a
// time is worked out from this: running time, the part of a wait inside a window, and the critical path.
#pragma once

#include <optional>
#include <vector>

#include "perf/records/wait.h"
#include "sources/ingest/counts.h"

namespace scorch::ingest {

enum class PlaceId : uint32_t {};
enum class LifeId : uint32_t {};

/// A wait that was kept. Between the one before and this, the thread ran and had waits that were not kept.
struct Span {
  Timestamp start = 0;
  Timestamp end = 0;
  /// What it stands for: its length, and its part of the waits that were not kept.
  Nanoseconds period = 0;
  /// Since the span before.
  Nanoseconds ran = 0;
  PlaceId place{};
  /// These are for a blocked thread. The waker's life is known only if it was recorded.
  PlaceId waker_place{};
  std::optional<LifeId> waker;
  records::WakerKind waker_kind = records::WakerKind::unknown;
  records::WaitKind kind = records::WaitKind::unknown;
  bool is_blocked = false;
  bool was_preempted = false;

  Nanoseconds length() const { return end - start; }
};

/// A sample of a running thread.
struct Tick {
  Timestamp time = 0;
  /// The running time that it stands for, or 0 if its event does not tell.
  Nanoseconds duration = 0;
  /// Its weight among the thread's other ticks.
  uint64_t weight = 0;
  PlaceId place{};
};

/// One thread, from its fork to its exit. The kernel uses an id again, so that may have several lives.
struct Life {
  Pid pid = -1;
  Pid tid = -1;
  /// Only if it was forked during the recording.
  std::optional<LifeId> parent;
  std::optional<Timestamp> born_at;
  bool has_exited = false;
  /// It was there before the recording and ran another program during it, as a recorded command does.
  bool is_command = false;
  /// Both in time order. Spans do not overlap, and the last one reaches to the end of what is known of the thread.
  std::vector<Span> spans;
  std::vector<Tick> ticks;
  /// The start of what is known of it.
  Timestamp start = 0;

  Timestamp end() const { return spans.empty() ? start : spans.back().end; }
  /// The end of the span before that one.
  Timestamp gap_start(size_t span) const { return span == 0 ? start : spans[span - 1].end; }
};

struct Timeline {
  IdVector<LifeId, Life> lives;
  IdVector<PlaceId, Place> places;
};

/// A part of one thread's life.
struct Stretch {
  LifeId life{};
  Timestamp start = 0;
  Timestamp end = 0;
  /// It is on the critical path because a guess led there.
  bool is_guessed = false;
};

}  // namespace scorch::ingest
