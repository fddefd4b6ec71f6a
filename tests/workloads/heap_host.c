// A C program that runs the C++ plug-in which its argument names.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  // The first calls of an allocator's function must not wipe out the loader's error.
  if (argc < 2 || dlopen("libabsent.so", RTLD_NOW) != NULL) return 1;
  void* volatile block = aligned_alloc(64, 64);
  free(block);
  printf("%d\n", dlerror() != NULL);

  void* plug_in = dlopen(argv[1], RTLD_NOW);
  if (plug_in == NULL) return 1;
  ((void (*)(void))dlsym(plug_in, "run"))();
  return 0;
}
