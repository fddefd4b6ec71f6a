// Spins in a function without a return instruction. Built without unwind tables and frame pointers, nothing tells where
// its caller's frame is.
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "spin.h"

NOT_INLINED void forever(void) {
  for (;;)
    KEEP_FRAME();
}

static void finish(int number) {
  _exit(number == SIGPROF ? 0 : 1);
}

int main(void) {
  const struct itimerval timer = {.it_value = {.tv_usec = 100000}};
  signal(SIGPROF, finish);
  setitimer(ITIMER_PROF, &timer, NULL);
  forever();
}
