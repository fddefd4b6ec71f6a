// Picks allocations at random, by size, and remembers the picked blocks until they are freed. The two inline functions
// are all that most calls cost.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct thread_state {
  /// The allocation that reaches this many further bytes is a candidate. 0 in a new thread.
  uint64_t bytes_left;
  /// The mean of the distance that `bytes_left` was drawn as.
  uint64_t mean_distance;
  uint64_t random;
  /// These limit a busy thread's rate of samples. The interval is the user's, doubled this many times.
  unsigned doublings;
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
  if (__builtin_expect(size >= this_thread.bytes_left, 0)) return false;
  this_thread.bytes_left -= size;
  return true;
}

/// Returns `block`, which may be null.
void* take_candidate(void* block, size_t size);

static inline bool may_be_sampled(const void* block) {
  return __builtin_expect(__atomic_load_n(&blocks_in_bucket[bucket_of(block)], __ATOMIC_RELAXED) != 0, 0);
}

/// Call it before the block is freed, since another thread may get its address at once. A second call does nothing.
void release_if_sampled(const void* block);
