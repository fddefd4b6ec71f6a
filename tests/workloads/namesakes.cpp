// Four functions under two names. Their page faults are known: each touches its own number of fresh pages.
// Build it together with namesakes_other.cpp. With -DSECOND_BUILD, everything moves, and work(int) does twice as much.
// With -DREAL=float, one overload has another parameter.
#include "touch_pages.h"

#ifndef REAL
#define REAL double
#endif

#ifdef SECOND_BUILD
constexpr int factor = 2;
NOT_INLINED void added_in_front() {
  touch_pages(1);
}
#else
constexpr int factor = 1;
#endif

NOT_INLINED static void step() {
  touch_pages(10);
}

NOT_INLINED void work(REAL /*unused*/) {
  touch_pages(20);
}

NOT_INLINED void work(int /*unused*/) {
  work(static_cast<REAL>(0));
  touch_pages(40 * factor);
}

void run_other_step();

int main() {
  work(1);
  step();
  run_other_step();
  return 0;
}
