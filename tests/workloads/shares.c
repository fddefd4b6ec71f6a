// Spends its time 50/30/20 in three functions. The argument is the total in milliseconds.
#include <stdlib.h>

#include "spin.h"

NOT_INLINED void half(double total) {
  SPIN_MILLISECONDS(total * 0.5);
}

NOT_INLINED void three_tenths(double total) {
  SPIN_MILLISECONDS(total * 0.3);
}

NOT_INLINED void fifth(double total) {
  SPIN_MILLISECONDS(total * 0.2);
}

int main(int argc, char** argv) {
  const long total = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
  for (long spent = 0; spent < total; spent += 100) {
    half(100);
    three_tenths(100);
    fifth(100);
  }
  return 0;
}
