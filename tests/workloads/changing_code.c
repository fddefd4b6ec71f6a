// Runs code whose file is hard to find. FUNCTION names the function that spends the time, so that builds can differ.
//
//   changing_code spin                     spins
//   changing_code anonymous|memfd [FILE]   moves its own code to such memory first; creates FILE and spins until killed
//   changing_code generated LIBRARY        unloads the library, and runs generated code where its code was
//   changing_code archive ZIP OFFSET...    maps the libraries at those offsets of a zip file, and calls their entries
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#ifndef FUNCTION
#define FUNCTION first_build
#endif

#ifdef LIBRARY

// It needs no relocation, so it runs wherever it is mapped.
NOT_INLINED static void FUNCTION(void) {
  for (unsigned turn = 0; turn < 200000000; ++turn)
    __asm__ volatile("" : "+r"(turn));
}

void library_entry(void) {
  FUNCTION();
  KEEP_FRAME();
}

#else

#ifdef BALLAST
char ballast[BALLAST] = {1};
#endif

enum { code_protection = PROT_READ | PROT_EXEC };
extern char _init[], etext[];

NOT_INLINED void FUNCTION(void) {
  SPIN_MILLISECONDS(60);
}

static char* page_of(const void* address) {
  return (char*)((unsigned long)address & -(unsigned long)getpagesize());
}

static void move_own_code(int to_memfd) {
  char* text = page_of(_init);
  const size_t size = page_of(etext + getpagesize() - 1) - text;
  if (to_memfd) {
    const int file = memfd_create("text", 0);
    if (write(file, text, size) < 0 || mmap(text, size, code_protection, MAP_PRIVATE | MAP_FIXED, file, 0) != text)
      exit(1);
    return;
  }
  char* copy = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, text, size);
  mprotect(copy, size, code_protection | PROT_WRITE);
  __builtin___clear_cache(copy, copy + size);
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) != text) exit(1);
  mprotect(text, size, code_protection);
}

__attribute__((section("pattern"), noinline)) static void count_down(void) {
  for (unsigned long left = 200000000; left > 0; --left)
    __asm__ volatile("" : "+r"(left));
}

static void generate_code_over(const char* path) {
  extern char __start_pattern[], __stop_pattern[];
  void* library = dlopen(path, RTLD_NOW);
  char* entry = dlsym(library, "library_entry");
  dlclose(library);
  if (mmap(page_of(entry), getpagesize(), code_protection | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
           0) == MAP_FAILED)
    exit(1);
  const size_t size = __stop_pattern - __start_pattern;
  memcpy(entry, (void*)count_down, size);
  __builtin___clear_cache(entry, entry + size);
  ((void (*)(void))entry)();
}

NOT_INLINED void call_member(const char* archive, long offset) {
  const char* image = mmap(0, 2 * getpagesize(), code_protection, MAP_PRIVATE, open(archive, O_RDONLY), offset);
  if (image == MAP_FAILED) exit(1);
  ((void (*)(void))(image + ((const Elf64_Ehdr*)image)->e_entry))();
  KEEP_FRAME();
}

int main(int count, char** words) {
  if (strcmp(words[1], "generated") == 0) {
    generate_code_over(words[2]);
  } else if (strcmp(words[1], "archive") == 0) {
    for (int word = 3; word < count; ++word)
      call_member(words[2], atol(words[word]));
  } else {
    if (strcmp(words[1], "spin") != 0) move_own_code(strcmp(words[1], "memfd") == 0);
    if (count > 2) creat(words[2], 0600);
    do
      FUNCTION();
    while (count > 2);
  }
  return 0;
}

#endif
