// The definitions that the program would have called without this library: those of the C and C++ libraries, or of
// jemalloc or tcmalloc.
//
// They are all looked up as the program starts. Later, dlsym would wipe out an error that dlerror has yet to report,
// and wait for a lock that dlopen holds while a plug-in's constructors run.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define C_FUNCTIONS(X) X(malloc) X(free) X(calloc) X(realloc) X(aligned_alloc) X(memalign) X(valloc) X(posix_memalign)

// jemalloc and tcmalloc have a `new` of their own, which does not call malloc. These are the operators' mangled names.
#define NEW_OPERATORS(X)                \
  X(_Znwm)                              \
  X(_Znam)                              \
  X(_ZnwmRKSt9nothrow_t)                \
  X(_ZnamRKSt9nothrow_t)                \
  X(_ZnwmSt11align_val_t)               \
  X(_ZnamSt11align_val_t)               \
  X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
  X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(X)              \
  X(_ZdlPv)                              \
  X(_ZdaPv)                              \
  X(_ZdlPvm)                             \
  X(_ZdaPvm)                             \
  X(_ZdlPvRKSt9nothrow_t)                \
  X(_ZdaPvRKSt9nothrow_t)                \
  X(_ZdlPvSt11align_val_t)               \
  X(_ZdaPvSt11align_val_t)               \
  X(_ZdlPvmSt11align_val_t)              \
  X(_ZdaPvmSt11align_val_t)              \
  X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
  X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

#define AS_ENUMERATOR(name) NEXT_##name,
enum allocator_function {
  C_FUNCTIONS(AS_ENUMERATOR) NEW_OPERATORS(AS_ENUMERATOR) DELETE_OPERATORS(AS_ENUMERATOR) FUNCTION_COUNT
};

/// None of them has more than three arguments, and each is a word. So one type serves to pass them all on.
typedef void* (*function)(uintptr_t, uintptr_t, uintptr_t);

extern function next_functions[FUNCTION_COUNT] __attribute__((visibility("hidden")));

/// For a call that comes before this library's constructor has run.
function find_next_early(enum allocator_function which);

static inline function next_function(enum allocator_function which) {
  const function next = __atomic_load_n(&next_functions[which], __ATOMIC_RELAXED);
  return __builtin_expect(next != NULL, 1) ? next : find_next_early(which);
}
