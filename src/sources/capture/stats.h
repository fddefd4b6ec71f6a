#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"

namespace scorch::capture {

struct EventTotals {
  uint64_t samples = 0;
  uint64_t period = 0;
  /// Samples that were left out because they were taken before or after the capture's time.
  uint64_t outside_window = 0;
  /// How often the event happened, by the kernel's counter. Known only at the end.
  uint64_t count = 0;
};

/// How the frames of runtimes fared.
struct RuntimeTotals {
  /// The stacks that should have such frames.
  uint64_t stacks = 0;
  /// Those that have none, because BPF could not read them, or because no reading from outside fitted.
  uint64_t unread = 0;
  uint64_t unmatched = 0;
  /// The runtime of the latest of those.
  std::string name;
  /// The kernel did not let this user read a process.
  bool was_refused = false;
  bool has_too_much_code = false;
  /// A sentence for each runtime that cannot be read, such as one of an unknown version.
  std::vector<std::string> warnings;
};

struct HeapTotals {
  /// Allocations and releases that the program could not send.
  uint64_t lost_messages = 0;
  /// Sampled blocks for whose release the program had no room to watch.
  uint64_t unfollowed_blocks = 0;
};

/// What a capture has delivered and lost so far. Each kind of loss has its own counter.
struct CaptureStats {
  IdVector<EventId, EventTotals> events;
  uint64_t samples = 0;
  /// Samples that found the kernel's ring full, or that the PMU itself discarded.
  uint64_t lost_in_kernel = 0;
  /// Samples that we dropped because unwinding or writing fell behind.
  uint64_t dropped = 0;
  /// Mappings, names, forks and exits that found their ring full.
  uint64_t lost_sideband = 0;
  /// Samples that kept only the top of their stack, for the same reason as `dropped`.
  uint64_t shortened_stacks = 0;
  uint64_t truncated_stacks = 0;
  /// Samples that stand for several periods, because their stacks were too deep to be copied in each.
  uint64_t thinned_samples = 0;
  uint64_t throttles = 0;
  /// Waits that have passed `CaptureOptions::long_wait`, whether or not they have ended, and the thread of the latest.
  uint64_t long_waits = 0;
  Pid latest_long_waiter = 0;
  RuntimeTotals runtimes;

  // The rest is known only at the end.

  /// The time that the samples cover, on the clock of records.
  Timestamp started_at = 0;
  Timestamp ended_at = 0;
  /// Of the threads that the first event followed. 0 if it followed none, or some twice.
  Nanoseconds target_cpu_time = 0;
  /// The same, but a thread that was followed twice counts twice. Nothing for whole CPUs.
  std::optional<Nanoseconds> most_target_cpu_time;
  /// Each took with it an unknown number of the records behind it in its ring.
  uint64_t damaged_records = 0;
  uint64_t wakeups = 0;
  /// The longest time between two reads of the rings.
  Nanoseconds longest_read_gap = 0;
  /// How often the kernel would not let a blocked thread's stack be read.
  uint64_t unread_stacks = 0;
  HeapTotals heap;
  /// See `UnsampledExecs`.
  std::vector<std::string> unsampled_programs;

  Nanoseconds elapsed() const { return ended_at - started_at; }
  uint64_t lost_samples() const { return lost_in_kernel + dropped; }
};

}  // namespace scorch::capture
