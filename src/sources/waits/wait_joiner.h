#pragma once

#include <deque>
#include <functional>
#include <map>

#include "perf/records/sample.h"
#include "sources/waits/kernel_frames.h"
#include "sources/waits/recent_exits.h"
#include "sources/waits/thread_clock.h"

namespace scorch::waits {

struct Thread {
  Pid pid = -1;
  Pid tid = -1;
  int32_t cpu = 0;
};

/// The layout of the samples that a `WaitJoiner` makes, as an event's attribute. `kind` is that of either event.
records::Event wait_event(records::EventKind kind);

/// Brings a wait together with its stack and its waker, which come at other times, and makes a sample of them.
///
/// All calls come in time order, from one thread. `left_at` is as in `scorch_clock`.
class WaitJoiner {
 public:
  /// Gets each sample, with the kind of its event. The sample has no id, and is valid during the call only.
  using Sink = std::function<void(records::EventKind, records::Sample&)>;

  /// With `stacks_come_late`, a wait that ends without a stack is held for a moment, since one may follow.
  WaitJoiner(KernelNames names, Sink sink, bool stacks_come_late)
      : frames_(std::move(names)), sink_(std::move(sink)), stacks_come_late_(stacks_come_late) {}

  /// The thread is in a wait that has not ended, or else runs. False if that is stale: the wait is known to have ended.
  bool note_state(Thread thread, const scorch_clock& clock);
  /// Whether the thread was last noted in a wait that began at `time`, and as blocked.
  bool is_blocked_since(Pid tid, Timestamp time) const;
  /// `kind` is for a chain that has none of the kernel's frames.
  void add_stack(Thread thread, Timestamp left_at, Words chain, records::WaitKind kind = records::WaitKind::unknown);
  /// Whether that wait has no stack yet, or one that lacks the frames of a runtime, which `chain` has.
  bool needs_stack(Pid tid, Timestamp left_at, Words chain) const;
  /// The waker's kind is that of the thread that was on the CPU: this finds out whether it was an interrupt instead.
  void add_wait(Thread thread, const scorch_wait& wait, const records::Waker& waker = {});
  /// The thread or the recording has ended. Reports all that is left on the clock.
  void close(Thread thread, scorch_clock clock, Timestamp now);

  /// Gives up on stacks that are overdue.
  void advance(Timestamp now);
  /// Reports the waits that are still going on, as far as `now`. They then go on from there.
  void flush(Timestamp now);
  /// The same for those that have lasted for seconds, ever more rarely, so that a recorder that is killed has them.
  void flush_lasting(Timestamp now);

  /// Calls `visit(tid)` once for each time that a thread has stayed blocked for `length`. It leaves out waits that
  /// began before `from`, and those of a thread that is merely idle.
  void watch_for_long_waits(Nanoseconds length, Timestamp from, std::function<void(Pid)> visit);

 private:
  struct Ended {
    scorch_wait wait{};
    records::Waker waker;
    std::vector<uint64_t> waker_chain;
  };
  struct Waiter {
    Thread thread;
    scorch_clock open{};
    std::vector<uint64_t> chain;
    records::WaitKind kind = records::WaitKind::unknown;
    /// These are values of `left_at`: that of `chain`, and that of the latest long wait.
    std::optional<Timestamp> chain_of;
    std::optional<Timestamp> latest_long;
    /// The end of the latest wait that has ended.
    Timestamp ended_at = 0;
    /// What a flush has reported of the open wait, and of the running time before it.
    Timestamp reported_until = 0;
    Nanoseconds reported_ran = 0;
    Timestamp first_seen_at = 0;
    /// The time in long waits that have ended, by the hash of their stack.
    std::map<size_t, Nanoseconds> long_waits;
    std::vector<Ended> without_stack;
  };

  Waiter& waiter_for(Thread thread);
  Ended with_waker(const scorch_wait& wait, const records::Waker& waker);
  void report_held(Waiter& waiter);
  enum class Extent : uint8_t { whole, so_far };
  void report(Waiter& waiter, const Ended& ended, Extent extent = Extent::whole);
  void check_length(Waiter& waiter, const scorch_wait& wait, Extent extent);
  static scorch_wait open_part(const Waiter& waiter, Timestamp now);

  KernelFrames frames_;
  Sink sink_;
  bool stacks_come_late_;
  HashMap<Pid, Waiter> waiters_;
  /// When each thread began to hold a wait.
  std::deque<std::pair<Timestamp, Pid>> holding_;
  /// A look from outside may be reported after its thread has ended.
  RecentExits closed_;
  ByteBuffer note_;
  Timestamp next_flush_ = 0;

  Nanoseconds long_wait_ = 0;
  Timestamp long_waits_from_ = 0;
  Timestamp next_long_check_ = 0;
  std::function<void(Pid)> on_long_wait_;
};

}  // namespace scorch::waits
