// Keeps 30 MB, and frees as much again.
#include <stdlib.h>

#include "spin.h"

static void* volatile last;

NOT_INLINED void leak(void) {
  for (int block = 0; block < 6; ++block)
    last = malloc(5000000);
}

NOT_INLINED void churn(void) {
  for (int block = 0; block < 6; ++block)
    free(last = malloc(5000000));
}

int main(void) {
  leak();
  churn();
  return 0;
}
