// Picks allocations at random, by size, and remembers the picked blocks until they are freed. The two inline functions
// are all that most calls cost.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct thread_state {
  /// The allocation that reaches this many further bytes is a candidate. 0 in a new thread.
  uint64_t bytes_left;
  /// An allocation of this size or more is always a candidate.
  uint64_t large_size;
  /// The mean of the distance that `bytes_left` was drawn as.
  uint64_t mean_distance;
  uint64_t random;
  /// The rest limits a busy thread's rate of samples. For blocks of each power of two, the interval is the user's,
  /// doubled this many times. So a flood of one size does not hide a leak of another.
  uint8_t doublings[64];
  uint8_t most_doublings;
  uint64_t window_start;
  int64_t window_cost;
  int64_t credit;
};

extern _Thread_local struct thread_state this_thread __attribute__((visibility("hidden")));

enum { BUCKET_BITS = 17 };
/// How many sampled blocks each bucket of their table holds.
extern uint8_t blocks_in_bucket[1 << BUCKET_BITS] __attribute__((visibility("hidden")));

static inline size_t bucket_of(const void* block) {
  return (uintptr_t)block * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS);
}

/// Counts the bytes, unless they make a candidate. Then it gives false, and `take_candidate` must follow.
static inline bool passes_unsampled(size_t size) {
  if (__builtin_expect(size >= this_thread.bytes_left || size >= this_thread.large_size, 0)) return false;
  this_thread.bytes_left -= size;
  return true;
}

/// Returns `block`, which may be null.
void* take_candidate(void* block, size_t size);

static inline bool may_be_sampled(const void* block) {
  return __builtin_expect(__atomic_load_n(&blocks_in_bucket[bucket_of(block)], __ATOMIC_RELAXED) != 0, 0);
}

/// Each is false if it changed nothing: the block's bucket is full, or the block was not sampled.
bool remember_block(const void* block);
bool forget_block(const void* block);

/// Call it before the block is freed, since another thread may get its address at once. A second call does nothing.
void release_if_sampled(const void* block);
