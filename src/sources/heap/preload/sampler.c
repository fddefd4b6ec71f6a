#include "sources/heap/preload/sampler.h"

#include <errno.h>

#include "sources/heap/preload/sender.h"

_Thread_local struct thread_state this_thread;
uint8_t blocks_in_bucket[1 << BUCKET_BITS];

enum { SLOTS_PER_BUCKET = 8 };
/// It takes no lock, so a fork or a signal at any moment finds it in order.
static const void* sampled_blocks[1 << BUCKET_BITS][SLOTS_PER_BUCKET];

enum {
  /// A thread earns credit for 8,000 samples a second, and can save it up for a burst. A deep stack costs several.
  WINDOW_NS = 16000000,
  SAMPLES_PER_WINDOW = 128,
  LONGEST_BURST = 2048,
  STACK_BYTES_PER_SAMPLE = 16 << 10,
  MOST_DOUBLINGS = 24,
  /// A busy thread gets fewer candidates too. They stay frequent, since it checks only at a candidate whether it is
  /// still busy.
  MOST_DOUBLINGS_OF_DISTANCE = 4,
  /// A block of this many intervals is sampled for certain.
  INTERVALS_OF_LARGE_BLOCK = 8,
};

/// SplitMix64.
static uint64_t next_random(void) {
  uint64_t bits = this_thread.random += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Distances are exponential, so that every byte has the same chance, whatever came before it.
static uint64_t random_distance(uint64_t mean) {
  // This is -ln(bits / 2^64) without libm: the exponent, and a series for the mantissa.
  const uint64_t bits = next_random() | 1;
  const int zeros = __builtin_clzll(bits);
  const double mantissa = (double)(int64_t)(bits << zeros >> 11) * 0x1p-52;
  const double ratio = (mantissa - 1) / (mantissa + 1);
  const double square = ratio * ratio;
  const double log_mantissa = 2 * ratio * (1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7))));
  return (uint64_t)(((zeros + 1) * 0.6931471805599453 - log_mantissa) * (double)mean) + 1;
}

static void halve_intervals(void) {
  --this_thread.most_doublings;
  for (size_t size_class = 0; size_class < sizeof this_thread.doublings; ++size_class) {
    if (this_thread.doublings[size_class] > 0) --this_thread.doublings[size_class];
  }
}

/// Gives the thread credit for the time that has passed. Its intervals are halved again as often as the rate of the
/// last window would have stayed within the limit.
static void start_window(uint64_t now) {
  const double windows = (double)(now - this_thread.window_start) / WINDOW_NS;
  const double credit = (double)this_thread.credit + windows * SAMPLES_PER_WINDOW;
  this_thread.credit = credit < LONGEST_BURST ? (int64_t)credit : LONGEST_BURST;
  double cost = (double)this_thread.window_cost / windows;
  for (; this_thread.most_doublings > 0 && cost < SAMPLES_PER_WINDOW / 2.0; cost *= 2) {
    halve_intervals();
  }
  this_thread.window_start = now;
  this_thread.window_cost = 0;
}

bool remember_block(const void* block) {
  // The address is still here if its last block was freed by a function that this library does not see.
  release_if_sampled(block);
  const size_t bucket = bucket_of(block);
  for (int slot = 0; slot < SLOTS_PER_BUCKET; ++slot) {
    const void* empty = NULL;
    if (__atomic_compare_exchange_n(&sampled_blocks[bucket][slot], &empty, block, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      __atomic_fetch_add(&blocks_in_bucket[bucket], 1, __ATOMIC_RELAXED);
      return true;
    }
  }
  return false;
}

/// `distance` is the mean distance between candidates that this one was picked with.
static void sample(void* block, size_t size, uint64_t interval, uint64_t distance) {
  const uint64_t now = coarse_time();
  if (now - this_thread.window_start >= WINDOW_NS) start_window(now);
  uint8_t* doublings = &this_thread.doublings[63 - __builtin_clzll(size | 1)];
  // The chance depends only on what came before, and scorch divides by it. So the estimates have no bias.
  const uint64_t stood_for = size > distance ? size : distance;
  const uint64_t raised = interval << *doublings;
  if (stood_for < raised && (uint64_t)((unsigned __int128)next_random() * raised >> 64) >= stood_for) return;

  const int caller_errno = errno;
  const size_t bytes = send_allocation(block, size, (struct scorch_heap_odds){distance, raised}, remember_block(block));
  errno = caller_errno;
  const int64_t cost = 1 + (int64_t)(bytes / STACK_BYTES_PER_SAMPLE);
  this_thread.window_cost += cost;
  this_thread.credit -= cost;
  if (this_thread.credit >= 0) return;
  // The sample that uses up the credit is most likely of the size that has most samples.
  if (*doublings < MOST_DOUBLINGS) ++*doublings;
  if (*doublings > this_thread.most_doublings) this_thread.most_doublings = *doublings;
  this_thread.credit = SAMPLES_PER_WINDOW / 2;
}

static void draw_distance(uint64_t interval) {
  const unsigned doublings = this_thread.most_doublings;
  this_thread.mean_distance =
      interval << (doublings < MOST_DOUBLINGS_OF_DISTANCE ? doublings : MOST_DOUBLINGS_OF_DISTANCE);
  this_thread.bytes_left = random_distance(this_thread.mean_distance);
}

void* take_candidate(void* block, size_t size) {
  const uint64_t interval = sampling_interval();
  if (interval == 0) {
    // The program may be too young to have its environment, so this looks again later.
    this_thread.bytes_left = this_thread.large_size = 64 << 10;
    return block;
  }
  if (this_thread.mean_distance == 0) {
    this_thread.random = exact_time() ^ (uintptr_t)&this_thread;
    this_thread.large_size = INTERVALS_OF_LARGE_BLOCK * interval;
    draw_distance(interval);
    if (passes_unsampled(size)) return block;
  }
  if (block != NULL) sample(block, size, interval, size >= this_thread.large_size ? 0 : this_thread.mean_distance);
  draw_distance(interval);
  return block;
}

bool forget_block(const void* block) {
  const size_t bucket = bucket_of(block);
  for (int slot = 0; slot < SLOTS_PER_BUCKET && block != NULL; ++slot) {
    if (__atomic_load_n(&sampled_blocks[bucket][slot], __ATOMIC_RELAXED) != block) continue;
    __atomic_store_n(&sampled_blocks[bucket][slot], NULL, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&blocks_in_bucket[bucket], 1, __ATOMIC_RELAXED);
    return true;
  }
  return false;
}

void release_if_sampled(const void* block) {
  if (forget_block(block)) send_release(block, exact_time());
}

/// Has the thread seed its random numbers again. Without that, all children of a parent would sample the same
/// allocations.
static void start_anew(void) {
  this_thread = (struct thread_state){0};
}

/// glibc keeps pthread_atfork in a static library, and this is what it calls. musl has only the former.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void* library)
    __attribute__((weak));
int pthread_atfork(void (*before)(void), void (*parent)(void), void (*child)(void)) __attribute__((weak));

__attribute__((constructor)) static void start(void) {
  // The program may change its environment or its user before it first allocates.
  if (sampling_interval() == 0) return;
  start_anew();
  if (__register_atfork != NULL) {
    __register_atfork(NULL, NULL, start_anew, NULL);
  } else if (pthread_atfork != NULL) {
    pthread_atfork(NULL, NULL, start_anew);
  }
}
