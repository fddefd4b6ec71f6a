// `main` ends in a call that never returns, so its return address is the first byte of what follows it. In a static
// program with musl, that is the entry point.
#include <stdlib.h>
#include <time.h>

__attribute__((noinline, noreturn)) void spins_and_exits(void) {
  while (clock() < CLOCKS_PER_SEC / 10) {
    for (volatile int turn = 0; turn < 100000; ++turn) {
    }
  }
  exit(0);
}

int main(void) {
  spins_and_exits();
}
