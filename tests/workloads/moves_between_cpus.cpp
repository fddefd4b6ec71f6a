// Causes 200 page faults on the CPU that its first argument names, and then 3,800 on that of its second.
#include <sched.h>

#include <cstdlib>

#include "touch_pages.h"

static void move_to(const char* cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(atoi(cpu), &only);
  if (sched_setaffinity(0, sizeof only, &only) != 0) exit(1);
}

NOT_INLINED void start_up(void) {
  touch_pages(200);
}

NOT_INLINED void real_work(void) {
  touch_pages(3800);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  move_to(argv[1]);
  start_up();
  move_to(argv[2]);
  real_work();
  return 0;
}
