// Reads the clock at the bottom of a stack of N frames of 1 KB, and writes the share of the time that it was held up.
// The arguments are N, the seconds to run for, and the file to write to.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long now(void) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  return clock.tv_sec * 1000000000 + clock.tv_nsec;
}

static __attribute__((noinline)) double watch_clock(double seconds) {
  // Reading the clock takes well under this, and no interrupt does.
  const long least_gap = 1000;
  const long start = now();
  long last = start;
  long held_up = 0;
  while (last - start < (long)(seconds * 1e9)) {
    const long time = now();
    if (time - last > least_gap) held_up += time - last;
    last = time;
  }
  return (double)held_up / (double)(last - start);
}

static __attribute__((noinline)) double descend(long left, double seconds) {
  char frame[1000];
  __asm__ volatile("" : : "r"(frame) : "memory");
  const double share = left > 1 ? descend(left - 1, seconds) : watch_clock(seconds);
  __asm__ volatile("" : : "r"(frame) : "memory");
  return share;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const double share = descend(strtol(argv[1], NULL, 10), strtod(argv[2], NULL));
  FILE* file = fopen(argv[3], "w");
  return file && fprintf(file, "%f\n", share) > 0 && fclose(file) == 0 ? 0 : 1;
}
