// Does nothing but read a clock that the vDSO serves. The argument is the time in milliseconds.
#include <stdlib.h>
#include <time.h>

#include "spin.h"

NOT_INLINED void watch_clock(long milliseconds) {
  const long until = cpu_microseconds() + milliseconds * 1000;
  while (cpu_microseconds() < until) {
    struct timespec now;
    for (int turn = 0; turn < 10000; ++turn) {
      clock_gettime(CLOCK_MONOTONIC, &now);
    }
  }
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  watch_clock(strtol(argv[1], NULL, 10));
  return 0;
}
