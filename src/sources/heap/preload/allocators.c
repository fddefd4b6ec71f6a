// The functions that stand in front of the program's allocator. Each passes its call on unchanged, to whichever library
// comes next: the C library, jemalloc or tcmalloc.
#include <dlfcn.h>

#include "sources/heap/preload/sampler.h"

#define EXPORTED __attribute__((visibility("default")))

/// No function here has more than three arguments, and each is a word. So one type serves to pass them all on.
typedef void* (*function)(uintptr_t, uintptr_t, uintptr_t);

static void* no_memory(uintptr_t first, uintptr_t second, uintptr_t third) {
  return (void)first, (void)second, (void)third, NULL;
}

__attribute__((noinline)) static function find_in_c_library(function* known, const char* name) {
  // An older dlsym allocates, and does without if that fails.
  static _Thread_local bool is_finding;
  if (is_finding) return no_memory;
  is_finding = true;
  const function found = (function)dlsym(RTLD_NEXT, name);
  is_finding = false;
  __atomic_store_n(known, found != NULL ? found : no_memory, __ATOMIC_RELAXED);
  return *known;
}

/// The next definition of the function in which this stands.
#define NEXT()                                                                      \
  ({                                                                                \
    static function known;                                                          \
    const function next = __atomic_load_n(&known, __ATOMIC_RELAXED);                \
    __builtin_expect(next != NULL, 1) ? next : find_in_c_library(&known, __func__); \
  })

/// One of these functions may call another, as libstdc++'s `new` calls malloc. If that has happened since the thread
/// had `bytes_left`, the block is counted already.
static inline void* counted_once(void* block, size_t size, uint64_t bytes_left) {
  if (block == NULL || this_thread.bytes_left != bytes_left || passes_unsampled(size)) return block;
  return take_candidate(block, size);
}

static inline void* allocate(function next, size_t size, uintptr_t first, uintptr_t second, uintptr_t third) {
  const uint64_t bytes_left = this_thread.bytes_left;
  return counted_once(next(first, second, third), size, bytes_left);
}

EXPORTED void* malloc(size_t size) {
  const function next_malloc = NEXT();
  return passes_unsampled(size) ? next_malloc(size, 0, 0) : take_candidate(next_malloc(size, 0, 0), size);
}

EXPORTED void free(void* block) {
  if (may_be_sampled(block)) release_if_sampled(block);
  NEXT()((uintptr_t)block, 0, 0);
}

EXPORTED void* calloc(size_t count, size_t size) {
  return allocate(NEXT(), count * size, count, size, 0);
}

/// It counts as a release and an allocation of the whole new size.
EXPORTED void* realloc(void* block, size_t size) {
  if (may_be_sampled(block)) release_if_sampled(block);
  return allocate(NEXT(), size, (uintptr_t)block, size, 0);
}

EXPORTED void* aligned_alloc(size_t alignment, size_t size) {
  return allocate(NEXT(), size, alignment, size, 0);
}

EXPORTED void* memalign(size_t alignment, size_t size) {
  return allocate(NEXT(), size, alignment, size, 0);
}

EXPORTED void* valloc(size_t size) {
  return allocate(NEXT(), size, size, 0, 0);
}

EXPORTED int posix_memalign(void** result, size_t alignment, size_t size) {
  const uint64_t bytes_left = this_thread.bytes_left;
  const int status = (int)(intptr_t)NEXT()((uintptr_t)result, alignment, size);
  if (status == 0) counted_once(*result, size, bytes_left);
  return status;
}

// jemalloc and tcmalloc have a `new` of their own, which does not call malloc.
//
// If the program is C and loads C++ only as a plug-in, nothing comes next in the search. The stand-ins below then do
// what the C++ libraries do.

static void* plain_new(uintptr_t size, uintptr_t second, uintptr_t third) {
  return (void)second, (void)third, malloc(size != 0 ? size : 1);
}

static void* aligned_new(uintptr_t size, uintptr_t alignment, uintptr_t third) {
  void* block = NULL;
  (void)third;
  return posix_memalign(&block, alignment > sizeof block ? alignment : sizeof block, size != 0 ? size : 1) == 0 ? block
                                                                                                                : NULL;
}

static void* plain_delete(uintptr_t block, uintptr_t second, uintptr_t third) {
  return (void)second, (void)third, free((void*)block), NULL;
}

static inline function find_operator(function* known, const char* name, function stand_in) {
  function found = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (__builtin_expect(found != NULL, 1)) return found;
  found = (function)dlsym(RTLD_NEXT, name);
  if (found == NULL) {
    found = stand_in;
    // The program must not take this failure for one of its own.
    dlerror();
  }
  __atomic_store_n(known, found, __ATOMIC_RELAXED);
  return found;
}

/// Only the C++ library can call the new-handler, and throw.
static function operator_for_failure(const char* name) {
  static const char* const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
  for (size_t index = 0; index < sizeof libraries / sizeof *libraries; ++index) {
    void* library = dlopen(libraries[index], RTLD_LAZY | RTLD_NOLOAD);
    const function found = library != NULL ? (function)dlsym(library, name) : NULL;
    if (found != NULL) return found;
  }
  return no_memory;
}

#define OPERATOR_NEW(name, stand_in)                                                                       \
  EXPORTED void* name(size_t size, uintptr_t second, uintptr_t third) {                                    \
    static function known;                                                                                 \
    const function next = find_operator(&known, #name, stand_in);                                          \
    void* block = allocate(next, size, size, second, third);                                               \
    return block == NULL && next == (stand_in) ? operator_for_failure(#name)(size, second, third) : block; \
  }

#define OPERATOR_DELETE(name)                                                    \
  EXPORTED void name(void* block, uintptr_t second, uintptr_t third) {           \
    static function known;                                                       \
    if (may_be_sampled(block)) release_if_sampled(block);                        \
    find_operator(&known, #name, plain_delete)((uintptr_t)block, second, third); \
  }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): these are the operators' mangled names.
OPERATOR_NEW(_Znwm, plain_new)
OPERATOR_NEW(_Znam, plain_new)
OPERATOR_NEW(_ZnwmRKSt9nothrow_t, plain_new)
OPERATOR_NEW(_ZnamRKSt9nothrow_t, plain_new)
OPERATOR_NEW(_ZnwmSt11align_val_t, aligned_new)
OPERATOR_NEW(_ZnamSt11align_val_t, aligned_new)
OPERATOR_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, aligned_new)
OPERATOR_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, aligned_new)
OPERATOR_DELETE(_ZdlPv)
OPERATOR_DELETE(_ZdaPv)
OPERATOR_DELETE(_ZdlPvm)
OPERATOR_DELETE(_ZdaPvm)
OPERATOR_DELETE(_ZdlPvRKSt9nothrow_t)
OPERATOR_DELETE(_ZdaPvRKSt9nothrow_t)
OPERATOR_DELETE(_ZdlPvSt11align_val_t)
OPERATOR_DELETE(_ZdaPvSt11align_val_t)
OPERATOR_DELETE(_ZdlPvmSt11align_val_t)
OPERATOR_DELETE(_ZdaPvmSt11align_val_t)
OPERATOR_DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
OPERATOR_DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
