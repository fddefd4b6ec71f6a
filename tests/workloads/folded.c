// Two hot functions with identical code, two cold ones, and a hot function that has aliases on purpose.
#include <stdint.h>

#define SPIN(name, factor)                              \
  __attribute__((noinline)) uint64_t name(uint64_t n) { \
    uint64_t value = 1;                                 \
    while (n-- > 0)                                     \
      value = value * factor + (value >> 7);            \
    return value;                                       \
  }

SPIN(count_apples, 31)
SPIN(count_pears, 31)
SPIN(cold_one, 37)
SPIN(cold_two, 37)
SPIN(allocate, 41)
uint64_t __lib_allocate(uint64_t) __attribute__((alias("allocate")));
uint64_t reserve(uint64_t) __attribute__((weak, alias("allocate")));

int main(int count, char** arguments) {
  (void)arguments;
  const uint64_t rounds = 40000000 * (uint64_t)count;
  return count_apples(rounds) + count_pears(rounds + 1) + cold_one(count) + cold_two(count + 1) + allocate(rounds) == 0;
}
