// Makes a profiler track much: `crowd processes N` runs N short programs, `crowd mappings N` maps N pieces of code.
#include <fcntl.h>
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

int main(int argc, char** argv) {
  const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  const int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  for (long index = 0; index < count; ++index) {
    if (strcmp(argv[1], "mappings") == 0) {
      if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0) == MAP_FAILED) return 1;
    } else if (fork() == 0) {
      execl(argv[0], argv[0], NULL);
      _exit(1);
    } else {
      wait(NULL);
    }
    work();
  }
  work();
  return 0;
}
