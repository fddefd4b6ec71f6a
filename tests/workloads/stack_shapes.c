// Spends its time below the kind of stack that each argument names, so the callers are known. A number is a depth.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "spin.h"

enum { milliseconds = 80 };

NOT_INLINED void hot(void) {
  SPIN_MILLISECONDS(milliseconds);
}

NOT_INLINED int by_value(const void* left, const void* right) {
  hot();
  return *(const int*)left - *(const int*)right;
}

NOT_INLINED void sort_pair(void) {
  int pair[2] = {7, 3};
  qsort(pair, 2, sizeof pair[0], by_value);
  KEEP_FRAME();
}

NOT_INLINED void on_signal(int number) {
  (void)number;
  hot();
  KEEP_FRAME();
}

NOT_INLINED void signal_self(void) {
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  KEEP_FRAME();
}

NOT_INLINED void* in_thread(void* argument) {
  hot();
  KEEP_FRAME();
  return argument;
}

NOT_INLINED void in_coroutine(void) {
  hot();
  KEEP_FRAME();
}

NOT_INLINED void run_coroutine(void) {
  static char stack[1 << 16];
  static ucontext_t caller;
  static ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, in_coroutine, 0);
  swapcontext(&caller, &coroutine);
}

// Both an aligned and a variable-sized array, which makes GCC describe the frame with expressions.
NOT_INLINED void realign(int size) {
  _Alignas(64) char aligned[64];
  char variable[size];
  __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
  hot();
  KEEP_FRAME();
}

// About 200 bytes a level.
NOT_INLINED void recurse(int levels) {
  char room[184];
  __asm__ volatile("" : : "r"(room) : "memory");
  if (levels > 1) {
    recurse(levels - 1);
  } else {
    hot();
  }
  KEEP_FRAME();
}

// This clock is read in the vDSO, without a system call.
NOT_INLINED void read_clock(void) {
  const long until = cpu_microseconds() + milliseconds * 1000;
  while (cpu_microseconds() < until) {
    struct timespec now;
    for (int turn = 0; turn < 20000; ++turn) {
      clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
  }
}

// With -fno-builtin, much of this time is in the PLT.
NOT_INLINED void call_library(void) {
  const long until = cpu_microseconds() + milliseconds * 1000;
  while (cpu_microseconds() < until) {
    for (long turn = 0; turn < 200000; ++turn) {
      const long result = labs(turn);
      __asm__ volatile("" : : "r"(result));
    }
  }
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    const char* shape = arguments[index];
    pthread_t thread;
    if (strcmp(shape, "callback") == 0) sort_pair();
    if (strcmp(shape, "signal") == 0) signal_self();
    if (strcmp(shape, "realign") == 0) realign(count);
    if (strcmp(shape, "coroutine") == 0) run_coroutine();
    if (strcmp(shape, "vdso") == 0) read_clock();
    if (strcmp(shape, "plt") == 0) call_library();
    if (strcmp(shape, "thread") == 0 && pthread_create(&thread, NULL, in_thread, NULL) == 0) pthread_join(thread, NULL);
    if (atoi(shape) > 0) recurse(atoi(shape));
  }
  return 0;
}
