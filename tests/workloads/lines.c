// Spends its time in `mix`, inlined into `mix_twice`, inlined into `churn`: three quarters through the line marked
// "heavy" and a quarter through the one marked "light". The rest gives the DWARF reader something to read.
#include "lines.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned long churn(unsigned long value, long rounds) {
  for (long round = 0; round < rounds; ++round) {
    value = mix_twice(value, 3000);  // heavy
    value = mix_twice(value, 1000);  // light
  }
  return value;
}

__attribute__((cold, noinline)) static void complain(unsigned long value) {
  fprintf(stderr, "unlucky: %lu\n", value);
}

#ifdef WITH_UNUSED_FUNCTION
// Longer than the distance from address 0 to the end of the code that the linker keeps.
unsigned long unused(unsigned long value, long rounds) {
  value = mix_twice(value, rounds);
  __asm__ volatile(".fill 16384, 4, 0");
  return mix_twice(value, rounds);
}
#endif

int main(int argc, char** argv) {
  unsigned long value = churn((unsigned long)argc, argc > 1 ? atol(argv[1]) : 1);
  if (value == 42) {
    complain(mix_twice(value, argc));
    abort();
  }
#ifndef __clang__
  __attribute__((noinline)) unsigned long nested(unsigned long seed) {
    return mix_twice(seed, argc);
  }
  value = nested(value);
#endif
  return from_other_unit(value, argc) == 42;
}
