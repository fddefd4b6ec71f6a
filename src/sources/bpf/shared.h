// What the BPF program and scorch say to each other. This is C, and both include it.
#pragma once

#include <linux/types.h>

enum {
  /// The most memory in one piece. It divides every page size, so a piece can be read either whole or not at all.
  SCORCH_PIECE_SIZE = 4096,
  /// The words of a `runtime.gobuf` up to its link register.
  SCORCH_GOBUF_SIZE = 48,
};

enum {
  /// The bytes are the thread's memory at `address`.
  SCORCH_PIECE_MEMORY,
  /// The bytes are where a goroutine stopped when its thread moved to the system stack: the start of a `runtime.gobuf`.
  SCORCH_PIECE_GOROUTINE,
};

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
