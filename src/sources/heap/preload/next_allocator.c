#include "sources/heap/preload/next_allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker defines it.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

function next_functions[FUNCTION_COUNT];

#define AS_NAME(name) #name,
static const char* const names[] = {C_FUNCTIONS(AS_NAME) NEW_OPERATORS(AS_NAME) DELETE_OPERATORS(AS_NAME)};

static void* no_memory(uintptr_t first, uintptr_t second, uintptr_t third) {
  return (void)first, (void)second, (void)third, NULL;
}

/// The address of one of this library's dynamic tables. glibc has added the load address to the entry, and musl has
/// not.
static uintptr_t dynamic_table(ElfW(Sxword) tag) {
  const ElfW(Dyn)* entry = _DYNAMIC;
  while (entry->d_tag != tag) {
    ++entry;
  }
  const uintptr_t base = (uintptr_t)__ehdr_start;
  return entry->d_un.d_ptr < base ? base + entry->d_un.d_ptr : entry->d_un.d_ptr;
}

/// Takes the operators that nothing else defines out of this library's symbol table. A C program may load a C++ plug-in
/// later. That must get the `new` which it brings along, and the loader would otherwise find this library's first.
static void withdraw_unused_operators(void) {
  ElfW(Sym)* symbols = (ElfW(Sym)*)dynamic_table(DT_SYMTAB);
  const char* strings = (const char*)dynamic_table(DT_STRTAB);
  const uint32_t count = ((const uint32_t*)dynamic_table(DT_HASH))[1];
  void* first_page = (void*)((uintptr_t)symbols & -getauxval(AT_PAGESZ));
  const size_t size = (uintptr_t)(symbols + count) - (uintptr_t)first_page;
  if (mprotect(first_page, size, PROT_READ | PROT_WRITE) != 0) return;
  for (ElfW(Sym)* symbol = symbols; symbol != symbols + count; ++symbol) {
    for (int which = NEXT__Znwm; which < FUNCTION_COUNT; ++which) {
      if (next_functions[which] != no_memory || strcmp(strings + symbol->st_name, names[which]) != 0) continue;
      symbol->st_value = 0;
      symbol->st_shndx = SHN_UNDEF;
    }
  }
  mprotect(first_page, size, PROT_READ);
}

/// Returns whether all of them exist.
static bool find_functions(int first, int end) {
  bool has_all = true;
  for (int which = first; which < end; ++which) {
    if (next_functions[which] != NULL) continue;
    const function found = (function)dlsym(RTLD_NEXT, names[which]);
    __atomic_store_n(&next_functions[which], found != NULL ? found : no_memory, __ATOMIC_RELAXED);
    has_all = has_all && found != NULL;
  }
  return has_all;
}

static void find_c_functions(void) {
  // An older dlsym allocates, and does without if that fails.
  static _Thread_local bool is_finding;
  if (is_finding) return;
  is_finding = true;
  find_functions(0, NEXT__Znwm);
  is_finding = false;
}

__attribute__((constructor)) static void find_all_functions(void) {
  const int caller_errno = errno;
  find_c_functions();
  if (!find_functions(NEXT__Znwm, FUNCTION_COUNT)) {
    // The program must not take this failure for one of its own.
    dlerror();
    withdraw_unused_operators();
  }
  errno = caller_errno;
}

function find_next_early(enum allocator_function which) {
  if (which < NEXT__Znwm) {
    find_c_functions();
  } else {
    find_all_functions();
  }
  return next_functions[which] != NULL ? next_functions[which] : no_memory;
}
