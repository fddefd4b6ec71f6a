// Spends its time inside the C library, below a function of its own for each part of the library.
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

#define REPEAT_FOR_A_WHILE for (const long until = cpu_microseconds() + 60000; cpu_microseconds() < until;)

enum { count = 2000 };
static int numbers[count];
static char text[1 << 16];
static char copy[sizeof text];

NOT_INLINED int in_order(const void* left, const void* right) {
  return *(const int*)left - *(const int*)right;
}

NOT_INLINED void sorts(void) {
  REPEAT_FOR_A_WHILE {
    for (int index = 0; index < count; ++index) {
      numbers[index] = rand();
    }
    qsort(numbers, count, sizeof numbers[0], in_order);
  }
}

NOT_INLINED void copies(void) {
  REPEAT_FOR_A_WHILE {
    for (int turn = 0; turn < 100; ++turn) {
      memset(text, turn + 1, sizeof text - 1);
      memcpy(copy, text, strlen(text));
      KEEP_FRAME();
    }
  }
}

NOT_INLINED void formats(void) {
  REPEAT_FOR_A_WHILE {
    for (int turn = 0; turn < 200; ++turn) {
      double value = 0;
      snprintf(text, sizeof text, "%f %s %x", turn * 1.37, "word", turn);
      sscanf(text, "%lf %s %x", &value, copy, (unsigned*)&numbers[0]);
    }
  }
}

NOT_INLINED void allocates(void) {
  static void* blocks[count];
  REPEAT_FOR_A_WHILE {
    for (int index = 0; index < count; ++index) {
      free(blocks[index]);
      blocks[index] = malloc(rand() % 3000);
    }
  }
}

NOT_INLINED void matches(void) {
  REPEAT_FOR_A_WHILE {
    regex_t pattern;
    regcomp(&pattern, "(a|b+)*c{2,9}[x-z]$", REG_EXTENDED);
    regexec(&pattern, "abbbabababbbbabababccccccy", 0, NULL, 0);
    regfree(&pattern);
  }
}

NOT_INLINED void handles_signal(int number) {
  (void)number;
  SPIN_MILLISECONDS(60);
}

NOT_INLINED void* runs_in_thread(void* argument) {
  sorts();
  KEEP_FRAME();
  return argument;
}

NOT_INLINED void runs_at_exit(void) {
  SPIN_MILLISECONDS(60);
}

__attribute__((constructor)) NOT_INLINED void runs_before_main(void) {
  SPIN_MILLISECONDS(60);
}

// The kernel's copy of a stack ends at a page that was never written, such as one in a large buffer of printf.
NOT_INLINED void touch_stack(void) {
  char pages[1 << 15];
  memset(pages, 1, sizeof pages);
  __asm__ volatile("" : : "r"(pages) : "memory");
}

int main(void) {
  touch_stack();
  copies();
  formats();
  allocates();
  matches();
  sorts();
  signal(SIGUSR1, handles_signal);
  raise(SIGUSR1);
  pthread_t thread;
  if (pthread_create(&thread, NULL, runs_in_thread, NULL) == 0) pthread_join(thread, NULL);
  atexit(runs_at_exit);
  return 0;
}
