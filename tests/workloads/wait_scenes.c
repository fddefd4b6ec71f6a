// Waits whose causes are known. The first argument names the scene.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2];
static int socket_ends[2];

static long wall_microseconds(void) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  return clock.tv_sec * 1000000 + clock.tv_nsec / 1000;
}

static void stay_on_this_cpu(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

static pthread_t start(void* (*function)(void*), const char* name, void* argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, function, argument) != 0) exit(1);
  pthread_setname_np(thread, name);
  return thread;
}

#define TAKE_BYTE(descriptor)                      \
  do {                                             \
    char taken;                                    \
    if (read(descriptor, &taken, 1) != 1) exit(1); \
  } while (0)
#define GIVE_BYTE(descriptor)                   \
  do {                                          \
    if (write(descriptor, "", 1) != 1) exit(1); \
  } while (0)

NOT_INLINED void nap(int milliseconds) {
  usleep(milliseconds * 1000);
  KEEP_FRAME();
}

NOT_INLINED void work(int milliseconds) {
  SPIN_MILLISECONDS(milliseconds);
}

NOT_INLINED void* victim(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

// The victim waits for the lock for nearly all of the nap.
NOT_INLINED void holder(int milliseconds) {
  pthread_mutex_lock(&mutex);
  const pthread_t thread = start(victim, "victim", NULL);
  nap(milliseconds);
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);
}

NOT_INLINED void* feeder(void* unused) {
  for (int turn = 0; turn < 3; ++turn) {
    nap(200);
    GIVE_BYTE(turn == 0 ? pipe_ends[1] : socket_ends[1]);
  }
  return NULL;
}

NOT_INLINED void on_pipe(void) {
  TAKE_BYTE(pipe_ends[0]);
}

NOT_INLINED void on_socket(void) {
  TAKE_BYTE(socket_ends[0]);
}

NOT_INLINED void in_poll(void) {
  poll(&(struct pollfd){.fd = socket_ends[0], .events = POLLIN}, 1, -1);
  KEEP_FRAME();
}

NOT_INLINED void on_child(void) {
  if (fork() == 0) {
    nap(200);
    _exit(0);
  }
  wait(NULL);
  KEEP_FRAME();
}

static void every_kind(void) {
  if (pipe(pipe_ends) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) != 0) exit(1);
  const pthread_t thread = start(feeder, "feeder", NULL);
  on_pipe();
  on_socket();
  in_poll();
  pthread_join(thread, NULL);
  on_child();
  holder(200);
}

// Adds to the sums of its life and its CPU time.
NOT_INLINED void* crowded(void* sums) {
  const long born = wall_microseconds();
  work(200);
  nap(100);
  __sync_fetch_and_add((long*)sums, wall_microseconds() - born);
  __sync_fetch_and_add((long*)sums + 1, cpu_microseconds());
  return NULL;
}

static void crowd(void) {
  stay_on_this_cpu();
  long sums[2] = {0};
  pthread_t threads[3];
  for (int index = 0; index < 3; ++index) {
    threads[index] = start(crowded, "crowd", sums);
  }
  for (int index = 0; index < 3; ++index) {
    pthread_join(threads[index], NULL);
  }
  printf("%ld %ld\n", sums[0], sums[1]);
}

// These two have frames of one size, so nothing but the whole stack tells them apart.
NOT_INLINED void often(int descriptor) {
  TAKE_BYTE(descriptor);
}

NOT_INLINED void seldom(int descriptor) {
  TAKE_BYTE(descriptor);
  __asm__ volatile("nop");
}

// A byte goes back and forth on one CPU. Five times, the answer takes 10 ms. The child prints the microseconds that it
// all took, so both processes live for at least that long.
static void ping_pong(int turns) {
  int there[2];
  int back[2];
  stay_on_this_cpu();
  if (pipe(there) != 0 || pipe(back) != 0) exit(1);
  const int is_child = fork() == 0;
  const long began = wall_microseconds();
  for (int turn = 1; turn <= turns; ++turn) {
    const int is_slow = turn % (turns / 5) == 0;
    if (is_child) {
      TAKE_BYTE(there[0]);
      if (is_slow) nap(10);
      GIVE_BYTE(back[1]);
    } else {
      GIVE_BYTE(there[1]);
      is_slow ? seldom(back[0]) : often(back[0]);
    }
  }
  if (is_child) {
    printf("%ld\n", wall_microseconds() - began);
  } else {
    wait(NULL);
  }
}

NOT_INLINED void flush_log(void) {
  nap(50);
  KEEP_FRAME();
}

NOT_INLINED void* idle(void* unused) {
  for (;;) {
    nap(100);
  }
}

// Works for that long, beside an idle thread. Once, after two thirds of the time, it stalls for 50 ms.
static void stall(int milliseconds) {
  start(idle, "idle", NULL);
  for (int turn = 0; turn < milliseconds; ++turn) {
    work(1);
    if (turn == milliseconds * 2 / 3) flush_log();
  }
}

// A thread hangs. The file `stuck` appears a moment later.
static void stuck(void) {
  pthread_mutex_lock(&mutex);
  start(victim, "victim", NULL);
  nap(200);
  fclose(fopen("stuck", "w"));
  idle(NULL);
}

// The first timer is so short that it fires before the thread has left its CPU.
NOT_INLINED void* sleeper(void* milliseconds) {
  prctl(PR_SET_TIMERSLACK, 1);
  nanosleep(&(struct timespec){.tv_nsec = 1500}, NULL);
  nap((int)(long)milliseconds);
  return NULL;
}

// 800 threads sleep once, each for a millisecond longer than the last. The file `asleep` appears when all have begun.
static void dormitory(int milliseconds) {
  enum { SLEEPERS = 800 };
  pthread_t threads[SLEEPERS];
  for (long index = 0; index < SLEEPERS; ++index) {
    threads[index] = start(sleeper, "sleeper", (void*)(milliseconds + index));
  }
  fclose(fopen("asleep", "w"));
  for (int index = 0; index < SLEEPERS; ++index) {
    pthread_join(threads[index], NULL);
  }
}

NOT_INLINED void* fidgeter(void* unused) {
  for (int turn = 0; turn < 2000; ++turn) {
    usleep(50 + turn % 200);
  }
  return NULL;
}

// Ten threads on one CPU take short naps, so that timers fire at all moments of their switches.
static void fidget(void) {
  stay_on_this_cpu();
  pthread_t threads[10];
  for (int index = 0; index < 10; ++index) {
    threads[index] = start(fidgeter, "fidget", NULL);
  }
  for (int index = 0; index < 10; ++index) {
    pthread_join(threads[index], NULL);
  }
}

static void* become_a_nap(void* program) {
  execl(program, program, "nap", "300", NULL);
  exit(1);
}

int main(int count, char** words) {
  const char* scene = count > 1 ? words[1] : "";
  const int amount = count > 2 ? atoi(words[2]) : 0;
  if (strcmp(scene, "lock") == 0) holder(300);
  if (strcmp(scene, "kinds") == 0) every_kind();
  if (strcmp(scene, "crowd") == 0) crowd();
  if (strcmp(scene, "ping-pong") == 0) ping_pong(amount);
  if (strcmp(scene, "stall") == 0) stall(amount);
  if (strcmp(scene, "stuck") == 0) stuck();
  if (strcmp(scene, "dormitory") == 0) dormitory(amount);
  if (strcmp(scene, "fidget") == 0) fidget();
  if (strcmp(scene, "exec") == 0) pthread_join(start(become_a_nap, "execs", words[0]), NULL);
  if (strcmp(scene, "nap") == 0) nap(amount);
  if (strcmp(scene, "work") == 0) work(amount);
  return 0;
}
