// Two hot overloads with identical code.
#include <cstdint>

enum class Apples : uint64_t {};
enum class Pears : uint64_t {};

[[gnu::always_inline]] static inline uint64_t spin(uint64_t rounds) {
  uint64_t value = 1;
  while (rounds-- > 0) {
    value = value * 31 + (value >> 7);
  }
  return value;
}

[[gnu::noinline]] uint64_t count(Apples apples) {
  return spin(static_cast<uint64_t>(apples));
}

[[gnu::noinline]] uint64_t count(Pears pears) {
  return spin(static_cast<uint64_t>(pears));
}

int main(int argument_count, char** /*arguments*/) {
  const uint64_t rounds = 40000000 * static_cast<uint64_t>(argument_count);
  return count(Apples{rounds}) + count(Pears{rounds + 1}) == 0 ? 1 : 0;
}
