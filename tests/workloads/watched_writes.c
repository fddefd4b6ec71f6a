// Writes to one variable a known number of times. Build it with -no-pie; with no argument it prints the address.
//
//   family:  main 1000, a thread of main 200, child 30, a thread of the child 4, grandchild 5000, second child 600
//   bursts:  main 1, 2, 3, 4 with a sleep after each, then a child 10, 20 likewise and 30 just before its exit
//   threads: once a byte arrives through the FIFO argv[2], two threads write 111 and 222 times
//   crowd:   3000 threads, one after another, write once each
//   pages N: touches N new pages instead
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int watched;
static pthread_barrier_t gate;

static void* write_times(void* times) {
  for (long turn = 0; turn < (long)times; ++turn) {
    watched = 1;
    // Switches between relatives are where the kernel swaps their counters.
    if (turn % 500 == 100) sched_yield();
  }
  return NULL;
}

static void write_in_thread(long times) {
  pthread_t thread;
  pthread_create(&thread, NULL, write_times, (void*)times);
  pthread_join(thread, NULL);
}

/// True in the child. The parent goes on when the child has exited.
static int in_child(const char* name) {
  const pid_t pid = fork();
  if (pid == 0) return prctl(PR_SET_NAME, name) == 0;
  waitpid(pid, NULL, 0);
  return 0;
}

static void family(void) {
  write_times((void*)1000);
  write_in_thread(200);
  if (in_child("child")) {
    write_times((void*)30);
    write_in_thread(4);
    if (in_child("grandchild")) write_times((void*)5000);
    return;
  }
  if (in_child("=second,\033[1m")) write_times((void*)600);
}

static void bursts(void) {
  for (long times = 1; times <= 4; ++times) {
    write_times((void*)times);
    usleep(2000);
  }
  if (!in_child("child")) return;
  for (long times = 10; times <= 30; times += 10) {
    usleep(2000);
    write_times((void*)times);
  }
}

static void* write_after_gate(void* times) {
  pthread_barrier_wait(&gate);
  return write_times(times);
}

static void threads(const char* fifo) {
  pthread_t thread;
  pthread_barrier_init(&gate, NULL, 2);
  pthread_create(&thread, NULL, write_after_gate, (void*)222);
  char byte;
  if (read(open(fifo, O_RDONLY), &byte, 1) != 1) exit(1);
  write_after_gate((void*)111);
  pthread_join(thread, NULL);
}

static void crowd(void) {
  for (int thread = 0; thread < 3000; ++thread) {
    write_in_thread(1);
  }
}

static void pages(long count) {
  const long size = sysconf(_SC_PAGESIZE);
  volatile char* memory = mmap(NULL, (count + 1) * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)memory, (count + 1) * size, MADV_NOHUGEPAGE);
  for (long page = 0; page < count; ++page) {
    memory[page * size] = 1;
  }
}

int main(int argc, char** argv) {
  if (argc < 2) return printf("%p", (void*)&watched) < 0;
  if (strcmp(argv[1], "family") == 0) family();
  if (strcmp(argv[1], "bursts") == 0) bursts();
  if (strcmp(argv[1], "threads") == 0) threads(argv[2]);
  if (strcmp(argv[1], "crowd") == 0) crowd();
  if (strcmp(argv[1], "pages") == 0) pages(atol(argv[2]));
  return 0;
}
