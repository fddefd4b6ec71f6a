// Touches each page of three regions once, so the page faults of each are known.
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>

// The largest page that Linux uses without being asked.
enum { stride = 64 << 10 };

#ifndef ALIGNMENT
#define ALIGNMENT 4096
#endif

_Alignas(ALIGNMENT) volatile char large_table[48 * stride];
_Alignas(ALIGNMENT) volatile char small_table[16 * stride];

#define TOUCHER(name)                                                      \
  __attribute__((noinline)) void name(volatile char* start, size_t size) { \
    for (size_t at = 0; at < size; at += stride)                           \
      start[at] = sizeof #name;                                            \
  }

TOUCHER(fill_large)
TOUCHER(fill_the_small)
TOUCHER(fill_mapped_memory)

int main(void) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  const size_t size = 32 * stride;
  char* mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return 1;
  fill_large(large_table, sizeof large_table);
  fill_the_small(small_table, sizeof small_table);
  fill_mapped_memory(mapped, size);
  return 0;
}
