#pragma once

#include <sys/mman.h>

#include "spin.h"

// Causes one page fault for each page, in the function that it is inlined into.
__attribute__((always_inline)) inline void touch_pages(int count) {
  for (int page = 0; page < count; ++page) {
    void* fresh = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *static_cast<volatile char*>(fresh) = 1;
  }
}
