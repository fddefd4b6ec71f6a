// Blocks for ever below a known chain of calls: blocks WAIT FRAME [thread]
#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int silent_pipe[2];
static char wait_kind;
static const char* frame_kind;
static volatile int sink;

// It is part of each kind of frame, so that the C library is called from there.
static inline __attribute__((always_inline)) void block(char* buffer) {
  struct pollfd readable = {.fd = silent_pipe[0], .events = POLLIN};
  if (wait_kind == 'u') sink = usleep(1000000000);
  if (wait_kind == 'r') sink = (int)read(silent_pipe[0], buffer, 1);
  if (wait_kind == 'm') sink = pthread_mutex_lock(&held);
  if (wait_kind == 'p') sink = poll(&readable, 1, -1);
  sink = buffer == NULL;
}

SEPARATE void plain(void) {
  char buffer[600];
  block(buffer);
}

SEPARATE void dynamic(size_t size, int blocks) {
  char* buffer = alloca(size);
  sink = (int)(size_t)buffer;
  if (blocks) block(buffer);
}

SEPARATE void aligned(void) {
  _Alignas(64) char buffer[64];
  block(buffer);
}

SEPARATE void in_switch(int choice) {
  char buffer[100];
  switch (choice) {
    case 0:
      sink += 3;
      break;
    case 1:
      sink *= 5;
      break;
    case 2:
      sink ^= 7;
      break;
    case 3:
      block(buffer);
      break;
    case 4:
      sink -= 11;
      break;
    case 5:
      sink |= 13;
      break;
    default:
      break;
  }
  sink++;
}

// Leaves the records of calls that have returned where later frames do not overwrite them.
SEPARATE void litter(int depth) {
  volatile char room[64];
  room[0] = 0;
  if (depth > 0) litter(depth - 1);
  dynamic(16, 0);
  sink = room[0];
}

SEPARATE void outer(void) {
  litter(10);
  if (strcmp(frame_kind, "plain") == 0) plain();
  if (strcmp(frame_kind, "dynamic") == 0) dynamic(3000, 1);
  if (strcmp(frame_kind, "aligned") == 0) aligned();
  if (strcmp(frame_kind, "in_switch") == 0) in_switch(3);
  sink++;
}

SEPARATE void* second_thread(void* unused) {
  outer();
  sink++;
  return unused;
}

int main(int count, char** arguments) {
  if (count < 3 || pipe(silent_pipe) != 0) return 2;
  wait_kind = arguments[1][0];
  frame_kind = arguments[2];
  pthread_mutex_lock(&held);
  if (count > 3) {
    pthread_t thread;
    pthread_create(&thread, NULL, second_thread, NULL);
    pthread_join(thread, NULL);
  } else {
    outer();
  }
  return sink;
}
