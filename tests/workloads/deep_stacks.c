// Stacks that the kernel's copy cannot hold. The first argument names a scene, and the second is a depth in frames of
// 1 KB. Every scene spends its time in `hot`.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

#define KEEP(buffer) __asm__ volatile("" : : "r"(buffer) : "memory")

static int depth;
/// The third argument multiplies all times.
static double scale = 1;

static int writes_left;
volatile long watched;

NOT_INLINED void hot(double milliseconds) {
  for (; writes_left > 0; --writes_left)
    watched = writes_left;
  const long end = cpu_microseconds() + (long)(milliseconds * scale * 1000);
  while (cpu_microseconds() < end) {
    for (unsigned turn = 0; turn < 100000; ++turn)
      __asm__ volatile("" : "+r"(turn));
  }
}

NOT_INLINED void descend(int left, double milliseconds) {
  char frame[1000];
  KEEP(frame);
  if (left > 1) {
    descend(left - 1, milliseconds);
  } else {
    hot(milliseconds);
  }
  KEEP(frame);
}

NOT_INLINED void three_quarters(void) {
  descend(depth, 75);
  KEEP_FRAME();
}

NOT_INLINED void one_quarter(void) {
  descend(depth, 25);
  KEEP_FRAME();
}

NOT_INLINED void two_callers(void) {
  for (int round = 0; round < 10; ++round) {
    three_quarters();
    one_quarter();
  }
}

NOT_INLINED void shallow_half(void) {
  hot(20);
  KEEP_FRAME();
}

NOT_INLINED void deep_half(void) {
  descend(depth, 20);
  KEEP_FRAME();
}

NOT_INLINED void two_depths(void) {
  for (int round = 0; round < 25; ++round) {
    shallow_half();
    deep_half();
  }
}

NOT_INLINED void descend_once(void) {
  descend(depth, 400);
  KEEP_FRAME();
}

NOT_INLINED void* in_thread(void* unused) {
  descend_once();
  return unused;
}

NOT_INLINED void* in_child_of_thread(void* unused) {
  if (fork() == 0) {
    descend_once();
    _exit(0);
  }
  wait(NULL);
  return unused;
}

static void run_thread(void* (*function)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)(depth + 256) << 11);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, function, NULL) == 0) pthread_join(thread, NULL);
}

NOT_INLINED void with_unused_buffer(void) {
  char buffer[300000];
  KEEP(buffer);
  descend_once();
  KEEP(buffer);
}

NOT_INLINED void on_signal(int number) {
  KEEP(number);
  descend_once();
  KEEP_FRAME();
}

NOT_INLINED void signal_self(void* stack, size_t size) {
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  if (raise(SIGUSR1) != 0) abort();
  KEEP_FRAME();
}

enum { OWN_STACK_SIZE = 1 << 20 };

static void* new_stack(void) {
  return mmap(NULL, OWN_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/// The signal stack then lies above the interrupted frames, and inside the stack that holds them.
NOT_INLINED void with_signal_stack_in_frame(void) {
  char stack[OWN_STACK_SIZE / 4];
  signal_self(stack, sizeof stack);
  KEEP(stack);
}

NOT_INLINED void in_coroutine(void) {
  descend_once();
  KEEP_FRAME();
}

static void run_coroutine(void) {
  ucontext_t caller;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = new_stack(), .ss_size = OWN_STACK_SIZE};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, in_coroutine, 0);
  swapcontext(&caller, &coroutine);
}

/// Writes to `watched` a thousand times while its parent, the recorder, is stopped.
static void flood(void) {
  kill(getppid(), SIGSTOP);
  writes_left = 1000;
  descend(depth, 0);
  kill(getppid(), SIGCONT);
}

#ifdef __x86_64__
// As OpenSSL's SHA-256 does, this aligns the stack and keeps the old pointer below the new one.
void in_red_zone(long turns);
__asm__(
    ".text; .globl in_red_zone; .type in_red_zone, @function\n"
    "in_red_zone: .cfi_startproc\n"
    "  mov %rsp, %rax; .cfi_def_cfa_register rax\n"
    "  sub $64, %rsp; and $-64, %rsp; mov %rax, -8(%rsp)\n"
    "  .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"  // CFA = *(rsp - 8) + 8
    "  xor %eax, %eax\n"
    "1: dec %rdi; jnz 1b\n"
    "  mov -8(%rsp), %rsp; .cfi_def_cfa rsp, 8\n"
    "  ret; .cfi_endproc; .size in_red_zone, . - in_red_zone");

NOT_INLINED void uses_red_zone(void) {
  for (const long end = cpu_microseconds() + (long)(300000 * scale); cpu_microseconds() < end;)
    in_red_zone(1000000);
}
#endif

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* scene = argv[1];
  depth = (int)strtol(argv[2], NULL, 10);
  if (argc > 3) scale = strtod(argv[3], NULL);
  if (strcmp(scene, "plain") == 0) descend_once();
  if (strcmp(scene, "callers") == 0) two_callers();
  if (strcmp(scene, "depths") == 0) two_depths();
  if (strcmp(scene, "thread") == 0) run_thread(in_thread);
  if (strcmp(scene, "child") == 0) run_thread(in_child_of_thread);
  if (strcmp(scene, "hole") == 0) with_unused_buffer();
  if (strcmp(scene, "signal") == 0) signal_self(new_stack(), OWN_STACK_SIZE);
  if (strcmp(scene, "signal-in-frame") == 0) with_signal_stack_in_frame();
  if (strcmp(scene, "flood") == 0) flood();
  if (strcmp(scene, "coroutine") == 0) run_coroutine();
#ifdef __x86_64__
  if (strcmp(scene, "red-zone") == 0) uses_red_zone();
#endif
  return 0;
}
