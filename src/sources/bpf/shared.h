// What the BPF programs and scorch say to each other. This is C, and both include it.
#pragma once

#include <linux/types.h>

#include "sources/waits/thread_clock.h"

enum {
  /// It divides every page size, so aligned memory of this size can be read either whole or not at all.
  SCORCH_LEAST_PAGE_SIZE = 4096,
  /// The most memory in one piece. The program's buffer for it must stay below 32 KB, the limit of a per-CPU map.
  SCORCH_PIECE_SIZE = 7 * SCORCH_LEAST_PAGE_SIZE,
  /// The words of a `runtime.gobuf` up to its link register.
  SCORCH_GOBUF_SIZE = 48,
};

enum {
  /// The bytes are the thread's memory at `address`.
  SCORCH_PIECE_MEMORY,
  /// The bytes are where a goroutine stopped when its thread moved to the system stack: the start of a `runtime.gobuf`.
  SCORCH_PIECE_GOROUTINE,
  /// The three parts of a `runtimes::SampledFrames`.
  SCORCH_PIECE_RUNTIME_FRAMES,
  SCORCH_PIECE_RUNTIME_CODE,
  SCORCH_PIECE_RUNTIME_MEMORY,
};

/// Names a process by where its exec put the program and the stack. Unlike a pid, that is the same in every namespace,
/// passes to a forked child, and changes with the next exec.
static inline __u32 scorch_image_key(__u64 code_start, __u64 code_end, __u64 stack_start) {
  const __u64 odd = 0x9e3779b97f4a7c15;
  return (__u32)((((code_start * odd + code_end) * odd + stack_start) * odd) >> 32);
}

/// The program writes the pieces of a stack to the CPU's ring, and the kernel then writes the sample behind them.
struct scorch_piece_header {
  __u64 address;
  __u32 size;
  /// How many periods the sample stands for.
  __u16 periods;
  __u8 kind;
  /// Whatever came before this piece is from a sample that was lost.
  __u8 is_first;
};

/// scorch fills this in before sampling starts, and reads the count when it has ended.
struct scorch_control {
  /// The `sig_data` of the event that marks the target's threads. 0 takes the samples of every thread.
  __u64 mark;
  /// A larger stack is never copied whole, since it would not fit into the ring. 0 copies nothing.
  __u32 largest_copy;
  /// The bytes that may be copied for each period. A stack that is N times as large gets every Nth sample.
  __u32 bytes_per_period;
  /// The samples that should reach scorch. Those that do not were lost.
  __u64 samples_taken;
};

/// Settles what the program for waits follows, and when.
struct scorch_wait_control {
  /// As in `scorch_control`.
  __u64 mark;
  /// It does nothing outside this time, so the threads' clocks stand still once it is over.
  __u64 starts_at;
  __u64 ends_at;
  /// The inode of scorch's PID namespace.
  __u32 pid_namespace;
  __u32 largest_copy;
};

/// What that program knows of a thread. The key of its map is the address of the thread's `task_struct`.
struct scorch_thread {
  struct scorch_clock clock;
  /// Its stack is taken as it leaves a CPU only from this time on.
  __u64 next_stack_at;
  /// Its user registers as it left the CPU.
  __u64 sp;
  __u64 ip;
  __u32 pid;
  __u32 tid;
  /// Whether the stack that goes with `clock.left_at` has been sent, and whether a kept wait is in need of it.
  __u32 has_stack;
  __u32 needs_stack;
};

/// Where that program writes to: there is an event of each sort on each CPU.
enum {
  SCORCH_OUTPUT_PIECES,
  /// The kernel adds to a message: the running thread's registers and kernel frames; only those frames; nothing.
  SCORCH_OUTPUT_WHOLE_STACK,
  SCORCH_OUTPUT_KERNEL_STACK,
  SCORCH_OUTPUT_BARE,
  SCORCH_OUTPUT_COUNT,
};

enum {
  /// The thread is off its CPU as `clock` says, and the sample has its stack.
  SCORCH_MESSAGE_LEFT,
  /// It runs again, and the sample has the stack that it has had since `clock.left_at`.
  SCORCH_MESSAGE_LATE_STACK,
  /// `wait` has ended. If the thread was blocked, the sample is its waker's, where that is known.
  SCORCH_MESSAGE_ENDED,
  /// The thread or the recording ended at `wait.end`, with this `clock`.
  SCORCH_MESSAGE_CLOSED,
  /// From scorch itself: the thread was seen from outside, some time after `clock.since`.
  SCORCH_MESSAGE_SIGHTED,
};

enum { SCORCH_WAKER_UNKNOWN, SCORCH_WAKER_FOLLOWED, SCORCH_WAKER_OTHER_PROCESS, SCORCH_WAKER_KERNEL_THREAD };

/// The raw data of a sample.
struct scorch_wait_message {
  __u32 type;
  __u32 pid;
  __u32 tid;
  /// A SCORCH_WAKER_ value for a wait that has ended, and a `records::WaitKind` for a thread that was sighted.
  __u32 detail;
  struct scorch_clock clock;
  struct scorch_wait wait;
};
