// Scenes for the recorder's tests. The first argument picks one, and the second is its size.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

static long amount;

NOT_INLINED void busy(long milliseconds) {
  SPIN_MILLISECONDS(milliseconds);
}

// Faults exactly once per page.
NOT_INLINED void touch_pages(long count) {
  const long page = sysconf(_SC_PAGESIZE);
  volatile char* memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)memory, count * page, MADV_NOHUGEPAGE);
  for (long index = 0; index < count; ++index) {
    memory[index * page] = 1;
  }
}

// Each level takes over 256 bytes of stack.
NOT_INLINED void descend(long levels) {
  volatile char ballast[256];
  ballast[0] = 0;
  if (levels > 1) {
    descend(levels - 1);
  } else {
    touch_pages(20);
  }
  ballast[1] = ballast[0];
}

NOT_INLINED void nap(long milliseconds) {
  usleep(milliseconds * 1000);
  KEEP_FRAME();
}

NOT_INLINED void* never_wakes(void* unused) {
  pause();
  KEEP_FRAME();
  return unused;
}

NOT_INLINED void* toucher(void* unused) {
  touch_pages(amount);
  KEEP_FRAME();
  return unused;
}

// Says in a file that it runs, then faults now and then until the file is removed.
NOT_INLINED void* serve(void* unused) {
  fclose(fopen("serving", "w"));
  while (access("serving", F_OK) == 0) {
    touch_pages(1);
    usleep(2000);
  }
  return unused;
}

int main(int argc, char** argv) {
  const char* scene = argv[1];
  amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  pthread_t thread;
  if (strcmp(scene, "faults") == 0) touch_pages(amount);
  if (strcmp(scene, "busy") == 0) busy(amount);
  if (strcmp(scene, "deep") == 0) descend(amount);
  if (strcmp(scene, "serve") == 0) serve(NULL);
  if (strcmp(scene, "thread") == 0) {
    pthread_create(&thread, NULL, toucher, NULL);
    pthread_join(thread, NULL);
  }
  if (strcmp(scene, "leave") == 0) {
    pthread_create(&thread, NULL, serve, NULL);
    pthread_exit(NULL);
  }
  if (strcmp(scene, "waits") == 0) {
    pthread_create(&thread, NULL, never_wakes, NULL);
    busy(20);
    nap(amount);
  }
  return 0;
}
