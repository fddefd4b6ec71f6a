// All its time is in `main`: three quarters in one inlined function, and a quarter in another.
#include <cstdint>

namespace scene {

inline volatile uint64_t state;

[[gnu::always_inline]] inline void heavy(int rounds) {
  for (int round = 0; round < 3 * rounds; ++round) {
    state = state / 3 + 1'000'000;
  }
}

[[gnu::always_inline]] inline void light(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    state = state / 3 + 2'000'000;
  }
}

}  // namespace scene

int main() {
  for (int turn = 0; turn < 100; ++turn) {
    scene::heavy(300'000);
    scene::light(300'000);
  }
  return 0;
}
