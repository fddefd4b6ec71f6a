#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstdint>
#include <cstdlib>

namespace scorch {

void tune_heap_for_one_job() {
#if defined(__GLIBC__) && !defined(SCORCH_SANITIZED)
  // Under `ulimit -v`, the heap must leave room for the files that are mapped.
  rlimit limit{};
  const bool is_unlimited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  const int reserved = is_unlimited ? 768 << 20 : 256 << 20;
  // One heap for all threads and sizes: workers allocate seldom, and each can use what another has freed.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * reserved);

  // Grow the heap once, which takes address space but no memory. That gives one range for which to request huge pages.
  const auto before = reinterpret_cast<uintptr_t>(sbrk(0));
  mallopt(M_TOP_PAD, reserved);
  void* volatile block = std::malloc(huge_page_size);
  std::free(block);
  mallopt(M_TOP_PAD, huge_page_size);
  const uintptr_t start = (before + huge_page_size - 1) & ~(huge_page_size - 1);
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
#endif
}

void return_heap_gaps() {
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33 && !defined(SCORCH_SANITIZED)
  malloc_trim(INT_MAX);
  // The free top of the heap keeps its addresses, since they are the range that has huge pages. To give back only its
  // pages, it is taken as a block, so that no other thread can be using it.
  const size_t top_size = mallinfo2().keepcost;
  if (top_size < 4 * huge_page_size) return;
  void* block = std::malloc(top_size - huge_page_size);
  if (block == nullptr) return;
  const uintptr_t start = (reinterpret_cast<uintptr_t>(block) + huge_page_size - 1) & ~(huge_page_size - 1);
  madvise(reinterpret_cast<void*>(start), top_size / huge_page_size * huge_page_size - 2 * huge_page_size,
          MADV_DONTNEED);
  std::free(block);
#endif
}

void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace scorch
