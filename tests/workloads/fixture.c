// The program behind tests/fixtures/version*.data. Their test names the lines below, so they must stay put.
#include "spin.h"

NOT_INLINED void busy(double milliseconds) {
  SPIN_MILLISECONDS(milliseconds);
}

ALWAYS_INLINED void inlined_caller(void) {
  busy(30);
  KEEP_FRAME();
}

int main(void) {
  inlined_caller();
  busy(10);
  KEEP_FRAME();
  return 0;
}
