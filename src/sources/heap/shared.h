// The memory that scorch shares with the library in each profiled process. It is C, for both sides. See
// docs/internals/heap.md.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

/// Its value is the path of the memory's file, a colon, and `scorch_heap_area.key` in hexadecimal.
#define SCORCH_HEAP_VARIABLE "SCORCH_HEAP"

enum {
  SCORCH_HEAP_CHANNELS = 16,
  SCORCH_HEAP_CHANNEL_BYTES = 1 << 20,
  SCORCH_HEAP_LARGEST_STACK = 512 << 10,
  /// AArch64 has the most.
  SCORCH_HEAP_REGISTERS = 33,
  /// How long a thread waits for its runtime's frames to be read.
  SCORCH_HEAP_PATIENCE_NS = 100000000,
};

/// The start of every message. A release is only this.
struct scorch_heap_message {
  /// Of the whole message, and a multiple of 8.
  uint32_t size;
  int32_t cpu;
  int32_t pid;
  int32_t tid;
  /// On the process's CLOCK_MONOTONIC.
  uint64_t time;
  uint64_t address;
};

/// What an allocation's chance of being sampled follows from. Both are the user's interval unless the thread is busy.
struct scorch_heap_odds {
  /// The mean distances between candidates, and between the samples that are picked from those, in bytes. The
  /// first is 0 for a block so large that it is always a candidate.
  uint64_t candidate_distance;
  uint64_t sample_distance;
};

/// The stack's memory follows it.
struct scorch_heap_allocation {
  struct scorch_heap_message message;
  uint64_t block_size;
  struct scorch_heap_odds odds;
  /// The library's own code.
  uint64_t code_start;
  uint64_t code_end;
  /// 0 if the library had no room to remember the block, and so will not tell of its release.
  uint32_t is_followed;
  /// The thread stands still until this message has been read.
  uint32_t is_waiting;
  uint64_t stack_pointer;
  /// In the order of perf's `sample_regs_user`, for the registers that the unwinder asks for.
  uint64_t registers[SCORCH_HEAP_REGISTERS];
};

/// A ring with one writer at a time. A message counts only once `head` has passed it, so a writer that is killed leaves
/// nothing half done.
struct scorch_heap_channel {
  /// The thread that is writing, or 0.
  int32_t writer;
  /// These count bytes, and wrap around. Writers sleep on `tail`.
  uint32_t head;
  uint32_t tail;
  uint8_t to_next_cache_line[52];
};

struct scorch_heap_area {
  /// Random. It tells this memory from whatever else the path may lead to once scorch has gone.
  uint64_t key;
  uint64_t interval;
  /// The inode of scorch's namespace. In any other, a process does not know the ids under which it is recorded.
  uint64_t pid_namespace;
  /// Messages that found no room.
  uint64_t lost;
  /// Whether scorch reads the frames of runtimes.
  uint32_t reads_runtimes;
  /// Scorch sleeps on it.
  uint32_t doorbell;
  /// A writer sets it when scorch has kept it waiting too long. Nobody waits again until scorch clears it.
  uint32_t is_stalled;
  uint32_t is_closed;
  uint8_t to_next_cache_line[16];
  struct scorch_heap_channel channels[SCORCH_HEAP_CHANNELS];
  uint8_t data[SCORCH_HEAP_CHANNELS][SCORCH_HEAP_CHANNEL_BYTES];
};
