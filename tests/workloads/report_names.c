// Runs under a thread name that would harm a terminal, a folded file and a spreadsheet.
#include <sys/prctl.h>

#include "spin.h"

NOT_INLINED void busy(void) {
  SPIN_MILLISECONDS(60);
}

int main(void) {
  prctl(PR_SET_NAME, "=a;\033[2J\n\"\377");
  busy();
  return 0;
}
