#pragma once

#include "perf/records/sideband.h"
#include "sources/waits/wait_joiner.h"

namespace scorch::waits {

/// Works out waits from a record of every switch, for a capture without BPF and for perf's own recordings.
///
/// Without wake-ups, a blocked thread counts as blocked until it runs. All calls come in time order, from one thread.
class SwitchTracker {
 public:
  /// Which of the waits without a stack are kept.
  enum class Keeping : uint8_t {
    all,
    /// As `scorch_weigh` picks them.
    sample,
    /// The kernel picks switches to take stacks at, and those stand for the short waits. It rarely needs help.
    long_ones,
  };

  /// `joiner` must outlive this.
  SwitchTracker(WaitJoiner& joiner, Keeping keeping) : joiner_(joiner), keeping_(keeping) {}

  /// A thread that is first seen later is taken to have been in the state that it then leaves since this time.
  void start_at(Timestamp time) { started_at_ = time; }

  /// Takes switches, forks, execs and exits, and ignores other records. `id` is the record's trailer.
  void add_record(records::RecordView record, const records::SampleId& id);
  void leave_cpu(Thread thread, Timestamp time, bool is_preempted);
  void enter_cpu(Thread thread, Timestamp time);
  /// A sample that its thread took on its way off the CPU. It stands for `period` switches.
  void add_leaving_stack(Thread thread, Timestamp time, Words chain, uint64_t period);
  void wake(Thread thread, Timestamp time, const records::Waker& waker);

  /// What was seen of a thread from outside, between `since` and now. It is dropped if the thread has run meanwhile.
  void add_sighting(Thread thread, Timestamp since, bool is_blocked, Words chain, records::WaitKind kind);

  /// Reports all that is left, for the end of a recording.
  void finish(Timestamp now);

 private:
  struct Tracked {
    Thread thread;
    scorch_clock clock{};
    /// Its state comes from a switch, and not from a guess.
    bool has_switched = false;
    std::optional<Timestamp> stack_taken_at;
  };

  /// Null for the idle thread, and for one that has exited. A new one has been in `state` since it or the recording
  /// began.
  Tracked* tracked_for(Thread thread, uint32_t state);
  void change(Tracked& tracked, uint32_t state, Timestamp time, const records::Waker& waker = {});
  void note_exec(Thread thread, Timestamp time);
  void end_thread(Pid tid, Timestamp time);

  WaitJoiner& joiner_;
  Keeping keeping_;
  Timestamp started_at_ = 0;
  HashMap<Pid, Tracked> threads_;
  /// When threads were forked that have not run yet.
  HashMap<Pid, Timestamp> born_;
  /// When threads exited lately. A thread's last switch comes after its exit, and must not count as a wait.
  RecentExits exited_;
};

}  // namespace scorch::waits
