// See namesakes.cpp.
#include "touch_pages.h"

NOT_INLINED static void step() {
  touch_pages(30);
}

void run_other_step() {
  step();
}
