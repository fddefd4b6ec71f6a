// What the workloads share: a way to spend a known amount of CPU time in a known function.
#pragma once

#include <time.h>

#define NOT_INLINED __attribute__((noinline, used))
#define ALWAYS_INLINED static inline __attribute__((always_inline))

// Placed after a call, it keeps the caller's frame on the stack.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

ALWAYS_INLINED long cpu_microseconds(void) {
  struct timespec clock;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
  return clock.tv_sec * 1000000 + clock.tv_nsec / 1000;
}

// A macro, so that all the time lands on the line that uses it. It counts CPU time, so a busy machine changes nothing.
#define SPIN_MILLISECONDS(amount)                                       \
  do {                                                                  \
    const long spin_until = cpu_microseconds() + (long)((amount)*1000); \
    while (cpu_microseconds() < spin_until) {                           \
      for (unsigned turn = 0; turn < 500000; ++turn)                    \
        __asm__ volatile("" : "+r"(turn));                              \
    }                                                                   \
  } while (0)
