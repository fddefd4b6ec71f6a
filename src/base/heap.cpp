#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstdint>
#include <cstdlib>

namespace scorch {

void tune_heap_for_one_job() {
#if defined(__GLIBC__) && !defined(SCORCH_SANITIZED)
  constexpr int reserved = 256 << 20;
  constexpr uintptr_t huge_page = 2 << 20;
  // One heap for all threads and sizes: workers allocate seldom, and each can use what another has freed.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * reserved);

  // Grow the heap once, which takes address space but no memory. That gives one range for which to request huge pages.
  const auto before = reinterpret_cast<uintptr_t>(sbrk(0));
  mallopt(M_TOP_PAD, reserved);
  void* volatile block = std::malloc(huge_page);
  std::free(block);
  mallopt(M_TOP_PAD, huge_page);
  const uintptr_t start = (before + huge_page - 1) & ~(huge_page - 1);
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
#endif
}

void return_heap_gaps() {
#ifdef __GLIBC__
  // The top of the heap stays, since it is the range that has huge pages.
  malloc_trim(INT_MAX);
#endif
}

void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace scorch
