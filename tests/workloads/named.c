// One of each kind of thing that a symbol table can name. Run, it says so and waits to be ended.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

long filled_table[64] = {1};
long zeroed_table[4096];

ALWAYS_INLINED long inlined_step(long value) {
  return filled_table[value & 63] * 31;
}

static NOT_INLINED long local_function(long value) {
  return inlined_step(value) + zeroed_table[value & 4095];
}

NOT_INLINED long exported_function(const char* text) {
  return local_function((long)strlen(text)) + strtol(text, NULL, 10);
}

static long chosen_variant(void) {
  return 7;
}

static long (*choose_variant(void))(void) {
  return chosen_variant;
}

__attribute__((visibility("hidden"), ifunc("choose_variant"))) long chosen_at_run_time(void);

int main(int argc, char** argv) {
  if (argc > 1) return (int)(exported_function(argv[1]) + chosen_at_run_time());
  if (write(STDOUT_FILENO, "ready\n", 6) == 6) pause();
  return 0;
}
