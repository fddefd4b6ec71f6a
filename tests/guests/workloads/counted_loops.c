// Retires a known number of instructions, three quarters in one function and a quarter in another. The argument is the
// total in millions. Neither function calls anything, so neither has a frame.
#include <stdlib.h>

#include "spin.h"

// Two instructions a turn.
#ifdef __aarch64__
#define COUNT_DOWN(turns) __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc")
#else
#define COUNT_DOWN(turns) __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc")
#endif

NOT_INLINED void three_quarters(long instructions) {
  long turns = instructions * 3 / 8;
  COUNT_DOWN(turns);
}

NOT_INLINED void quarter(long instructions) {
  long turns = instructions / 8;
  COUNT_DOWN(turns);
}

NOT_INLINED void both_loops(long instructions) {
  three_quarters(instructions);
  quarter(instructions);
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  both_loops(strtol(argv[1], NULL, 10) * 1000000);
  return 0;
}
