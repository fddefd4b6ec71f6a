// Finds the stacks of a Go thread. Goroutines have stacks of their own, and the runtime and C code run on the thread's.
//
// Only fields are used that have stayed in place since Go 1.4 (src/runtime/runtime2.go). Each is checked against
// another, so no other program is taken for Go.
#pragma once

#include "sources/bpf/program/kernel.h"

/// Offsets in a goroutine (`g`), and in a thread (`m`).
enum { G_STACK_LOW = 0, G_STACK_HIGH = 8, G_M = 48, G_SCHED = 56, G_SCHED_G = 72, M_G0 = 0 };
enum {
  /// Go gives each thread a signal stack of this size, which few other programs do.
  GO_SIGNAL_STACK = 32 << 10,
  /// The running goroutine is among this many first words of a thread, at a place that depends on the release.
  M_WORDS = 32,
  /// In a program with C code, Go's own thread-local variable may not be the first.
  TLS_WORDS = 32,
};

/// Zero unless `g` is a goroutine that has a thread.
CHECKED_ONCE __u64 thread_of(__u64 g) {
  const __u64 m = user_word(g + G_M);
  return m && user_word(user_word(m + M_G0) + G_M) == m ? m : 0;
}

CHECKED_ONCE bool is_on_stack_of(__u64 g, __u64 sp) {
  return sp >= user_word(g + G_STACK_LOW) && sp < user_word(g + G_STACK_HIGH);
}

struct go_search {
  __u64 start;
  __u64 found;
};

static long try_tls_word(__u32 index, struct go_search* search) {
  search->found = thread_of(user_word(search->start + TLS_START + (__s64)index * TLS_STEP));
  return search->found != 0;
}

/// The runtime's record of this thread, or zero. C and assembly may use Go's register for something else.
CHECKED_ONCE __u64 go_thread(__u64 goroutine_register) {
  const struct task_struct* task = bpf_get_current_task_btf();
  if (task->sas_ss_size < GO_SIGNAL_STACK) return 0;
  struct go_search search = {.start = THREAD_POINTER(task), .found = thread_of(goroutine_register)};
  if (!search.found) bpf_loop(TLS_WORDS, try_tls_word, &search, 0);
  return search.found;
}

/// The thread also points to the goroutine of its system stack, and to that of its signals, which has never stopped.
static long try_thread_word(__u32 index, struct go_search* search) {
  const __u64 g = user_word(search->start + index * 8ULL);
  if (user_word(g + G_M) != search->start || user_word(g + G_SCHED_G) != g) return 0;
  if (g != user_word(search->start + M_G0)) search->found = g;
  return search->found != 0;
}

/// The goroutine that thread `m` works for. Zero while it looks for one.
CHECKED_ONCE __u64 running_goroutine(__u64 m, __u64 goroutine_register, __u64 sp) {
  if (goroutine_register != user_word(m + M_G0) && is_on_stack_of(goroutine_register, sp) &&
      user_word(goroutine_register + G_M) == m) {
    return goroutine_register;
  }
  struct go_search search = {.start = m};
  bpf_loop(M_WORDS, try_thread_word, &search, 0);
  return search.found;
}
