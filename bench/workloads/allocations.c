// Only allocates and frees: blocks of the size in the first argument, as many times as the second says.
#include <stdlib.h>

static void* volatile last;

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t size = strtoul(argv[1], NULL, 10);
  for (long left = strtol(argv[2], NULL, 10); left > 0; --left)
    free(last = malloc(size));
  return 0;
}
