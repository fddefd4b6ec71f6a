// Spends half of its time in threads that each do one task, and half in the main thread. The arguments are a task's
// mean microseconds and the number of tasks.
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

static long task_microseconds;

ALWAYS_INLINED void work(void) {
  const long end = cpu_microseconds() + task_microseconds;
  while (cpu_microseconds() < end) {
    for (unsigned turn = 0; turn < 50000; ++turn)
      __asm__ volatile("" : "+r"(turn));
  }
}

NOT_INLINED void* task(void* argument) {
  work();
  return argument;
}

NOT_INLINED void steady(void) {
  work();
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long mean = strtol(argv[1], NULL, 10);
  for (long left = strtol(argv[2], NULL, 10); left > 0; --left) {
    // Rounds of one length could fall in step with the sampling clock.
    task_microseconds = mean * (75 + rand() % 51) / 100;
    pthread_t thread;
    if (pthread_create(&thread, NULL, task, NULL) != 0) return 1;
    pthread_join(thread, NULL);
    steady();
  }
  return 0;
}
