// The functions that stand in front of the program's allocator. Each passes its call on unchanged.
#include "sources/heap/preload/next_allocator.h"
#include "sources/heap/preload/sampler.h"
#include "sources/heap/preload/sender.h"

#define EXPORTED __attribute__((visibility("default")))

/// One of these functions may call another, as libstdc++'s `new` calls malloc. If that has happened since the thread
/// had `bytes_left`, the block is counted already.
static inline void* counted_once(void* block, size_t size, uint64_t bytes_left) {
  if (block == NULL || this_thread.bytes_left != bytes_left || passes_unsampled(size)) return block;
  return take_candidate(block, size);
}

static inline void* allocate(enum allocator_function which, size_t size, uintptr_t first, uintptr_t second,
                             uintptr_t third) {
  const function next = next_function(which);
  const uint64_t bytes_left = this_thread.bytes_left;
  return counted_once(next(first, second, third), size, bytes_left);
}

EXPORTED void* malloc(size_t size) {
  const function next_malloc = next_function(NEXT_malloc);
  return passes_unsampled(size) ? next_malloc(size, 0, 0) : take_candidate(next_malloc(size, 0, 0), size);
}

EXPORTED void free(void* block) {
  if (may_be_sampled(block)) release_if_sampled(block);
  next_function(NEXT_free)((uintptr_t)block, 0, 0);
}

EXPORTED void* calloc(size_t count, size_t size) {
  return allocate(NEXT_calloc, count * size, count, size, 0);
}

/// It counts as a release and an allocation of the whole new size.
EXPORTED void* realloc(void* block, size_t size) {
  if (!may_be_sampled(block) || !forget_block(block)) return allocate(NEXT_realloc, size, (uintptr_t)block, size, 0);
  // Another thread may get the old address before the call returns, so the release has the time from before it.
  const uint64_t time = exact_time();
  const uint64_t bytes_left = this_thread.bytes_left;
  void* moved = next_function(NEXT_realloc)((uintptr_t)block, size, 0);
  if (moved == NULL && size != 0) {
    remember_block(block);
  } else {
    send_release(block, time);
  }
  return counted_once(moved, size, bytes_left);
}

EXPORTED void* aligned_alloc(size_t alignment, size_t size) {
  return allocate(NEXT_aligned_alloc, size, alignment, size, 0);
}

EXPORTED void* memalign(size_t alignment, size_t size) {
  return allocate(NEXT_memalign, size, alignment, size, 0);
}

EXPORTED void* valloc(size_t size) {
  return allocate(NEXT_valloc, size, size, 0, 0);
}

EXPORTED int posix_memalign(void** result, size_t alignment, size_t size) {
  const uint64_t bytes_left = this_thread.bytes_left;
  const int status = (int)(intptr_t)next_function(NEXT_posix_memalign)((uintptr_t)result, alignment, size);
  if (status == 0) counted_once(*result, size, bytes_left);
  return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it takes the type "void*" for a product.
#define DEFINE_NEW(name)                                                \
  EXPORTED void* name(size_t size, uintptr_t second, uintptr_t third) { \
    return allocate(NEXT_##name, size, size, second, third);            \
  }

// NOLINTEND(bugprone-macro-parentheses)

#define DEFINE_DELETE(name)                                            \
  EXPORTED void name(void* block, uintptr_t second, uintptr_t third) { \
    if (may_be_sampled(block)) release_if_sampled(block);              \
    next_function(NEXT_##name)((uintptr_t)block, second, third);       \
  }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)
