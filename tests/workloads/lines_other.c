// A second unit for lines.c, which link-time optimisation inlines into the first.
#include "lines.h"

unsigned long from_other_unit(unsigned long value, long rounds) {
  return mix_twice(value * 3, rounds) + 1;
}
