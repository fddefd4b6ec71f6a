// Accounts for every moment of one thread, and decides which of its waits are kept. This is C: the BPF program runs it
// in the kernel, and `SwitchTracker` runs it on switch records.
//
// A wait of at least `interval` is always kept. Shorter ones go on a debt, and each time that the debt reaches a random
// amount, the wait that got it there is kept and stands for that amount. This is what a timer would do if it ran only
// during short waits: each is picked in proportion to its length, and no time is lost.
#pragma once

#include <linux/types.h>
#ifndef __cplusplus
#include <stdbool.h>
#endif

enum { SCORCH_RUNNING, SCORCH_RUNNABLE, SCORCH_BLOCKED };

/// What becomes of a short wait. With a larger number, the kernel picked its stack from among that many switches.
enum {
  SCORCH_KEEP_IF_DUE,
  /// It has a stack, and stands for itself.
  SCORCH_KEEP,
};

/// In nanoseconds, as are all times here.
enum { SCORCH_WAIT_INTERVAL = 1000000 };

struct scorch_debt {
  __u64 owed;
  /// 0 until it has been drawn.
  __u64 due;
};

struct scorch_clock {
  /// When the state began.
  __u64 since;
  /// When the thread last left its CPU. It has had the same stack since, so this tells which stack goes with a wait.
  __u64 left_at;
  /// The running time that no kept wait has reported yet.
  __u64 ran;
  struct scorch_debt runnable;
  struct scorch_debt blocked;
  __u32 state;
  __u16 keep;
  __u8 was_preempted;
  /// Another CPU woke it while it still ran. It may leave its own all the same, and then needs no second wake-up.
  __u8 was_woken_early;
};

struct scorch_wait {
  __u64 left_at;
  __u64 start;
  __u64 end;
  /// The time that it stands for.
  __u64 weight;
  __u64 ran;
  __u32 state;
  __u32 was_preempted;
};

/// The kernel picks switches whatever the length of their waits, so a picked wait stands for `count` of its own length.
/// That is scaled a little, to keep a reserve in the debt: a long wait must find as much to pay as it stands for.
static inline __u64 scorch_pay_share(struct scorch_debt* debt, __u64 length, __u32 count) {
  const __u64 reserve = 4 * (__u64)SCORCH_WAIT_INTERVAL;
  __u64 paid = length * count * (3 * reserve + debt->owed) / (4 * reserve);
  if (paid < length) paid = length;
  if (paid > debt->owed) paid = debt->owed;
  debt->owed -= paid;
  return paid;
}

/// The time that a wait which ends at `now` stands for; 0 if it is not kept.
static inline __u64 scorch_weigh(struct scorch_debt* debt, __u64 length, __u32 keep, __u64 interval, __u64 now) {
  if (keep == SCORCH_KEEP || length >= interval) return length;
  debt->owed += length;
  if (keep > SCORCH_KEEP) return scorch_pay_share(debt, length, keep);
  // The low bits of a clock are random enough to keep the amount out of step with the program.
  if (debt->due == 0) debt->due = interval + ((now * 0x9e3779b97f4a7c15ULL) >> 32) % interval;
  if (debt->owed < debt->due) return 0;
  const __u64 paid = debt->due;
  debt->owed -= paid;
  debt->due = 0;
  return paid;
}

/// Ends the thread's state at `now`. If that ends a wait which is kept, it fills in `ended` and gives 1.
static inline int scorch_change_state(struct scorch_clock* clock, __u32 state, __u64 now, __u64 interval,
                                      struct scorch_wait* ended) {
  const __u32 old_state = clock->state;
  const __u64 start = clock->since < now ? clock->since : now;
  clock->state = state;
  clock->since = now;
  if (old_state == SCORCH_RUNNING) {
    clock->ran += now - start;
    clock->left_at = now;
    clock->was_preempted = state == SCORCH_RUNNABLE ? 1 : 0;
    return 0;
  }

  struct scorch_debt* debt = old_state == SCORCH_BLOCKED ? &clock->blocked : &clock->runnable;
  const __u64 weight = scorch_weigh(debt, now - start, clock->keep, interval, now);
  if (weight == 0) return 0;
  ended->left_at = clock->left_at;
  ended->start = now - start < weight ? start : now - weight;
  ended->end = now;
  ended->weight = weight;
  ended->ran = clock->ran;
  ended->state = old_state;
  ended->was_preempted = clock->was_preempted;
  clock->ran = 0;
  return 1;
}

/// Gives 1 if this wake-up ends a wait, and 0 if the thread is not blocked. One that `interrupts_it` is over before the
/// thread can go on to leave its CPU, so the kernel then gives the right state at the switch.
static inline int scorch_note_wake_up(struct scorch_clock* clock, bool interrupts_it) {
  const __u32 state = clock->state;
  clock->was_woken_early = state == SCORCH_RUNNING && !interrupts_it ? 1 : 0;
  return state == SCORCH_BLOCKED ? 1 : 0;
}

/// Settles which state ends as the thread gets a CPU. If no wake-up was seen at all, it was blocked until now.
static inline void scorch_note_arrival(struct scorch_clock* clock) {
  if (clock->state == SCORCH_RUNNING || clock->was_woken_early != 0) clock->state = SCORCH_RUNNABLE;
  clock->was_woken_early = 0;
}
