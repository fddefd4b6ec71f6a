// Gives a profiler much to track: `crowd processes|mappings|threads N` runs N short programs, maps N pieces of code,
// or keeps N threads busy.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void) {
  for (unsigned turn = 0; turn < 100000; ++turn) {
    __asm__ volatile("" : "+r"(turn));
  }
}

static void* work_long(void* unused) {
  for (int turn = 0; turn < 1000; ++turn) {
    work();
  }
  return unused;
}

int main(int argc, char** argv) {
  const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  const int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  for (long index = 0; index < count; ++index) {
    pthread_t thread;
    if (strcmp(argv[1], "mappings") == 0) {
      if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0) == MAP_FAILED) return 1;
    } else if (strcmp(argv[1], "threads") == 0) {
      if (pthread_create(&thread, NULL, work_long, NULL) != 0) return 1;
    } else if (fork() == 0) {
      execl(argv[0], argv[0], NULL);
      _exit(1);
    } else {
      wait(NULL);
    }
    work();
  }
  work();
  pthread_exit(NULL);
}
