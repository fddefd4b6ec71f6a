// Gives a profiler much to track: `crowd processes|mappings|threads N` runs N short programs, maps N pieces of code,
// or keeps N threads busy.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// The linker puts this at the start of the file.
extern char __ehdr_start;

// Position-independent and self-contained, so that a second mapping of it runs too.
__attribute__((noinline)) static void work(void) {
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
      const size_t offset = (size_t)((char*)work - &__ehdr_start);
      const size_t in_page = offset % 4096;
      char* code = mmap(NULL, 8192, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, (off_t)(offset - in_page));
      if (code == MAP_FAILED) return 1;
      ((void (*)(void))(code + in_page))();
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
