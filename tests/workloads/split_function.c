// GCC splits `guarded` after its first test and inlines the rest back. `recursive` really is inlined into itself.
#include <stdio.h>

int guarded(int count) {
  if (__builtin_expect(count < 10, 1)) return 0;
  for (int turn = 0; turn < count; ++turn) {
    printf("a %d\n", turn);
    printf("b %d\n", turn);
    printf("c %d\n", turn);
  }
  return puts("done");
}

// clang-format off
int recursive(int depth) { return depth < 2 ? depth : recursive(depth - 1) + recursive(depth - 2); }
// clang-format on

int main(int count, char** words) {
  return guarded(words[0][0]) + guarded(count);
}
