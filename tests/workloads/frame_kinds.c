// A function for each way in which compilers build and leave a frame. It is only compiled, and never runs.
#define KEPT __attribute__((noinline, used))

long elsewhere(long value, ...);
void fill(void* buffer);
_Noreturn void give_up(long status);

KEPT static long leaf(long value) {
  return value * value + 3;
}

// GCC does not align the stack for this call.
KEPT long calls_own_leaf(long value) {
  return leaf(value) + 1;
}

KEPT long saves_registers(long a, long b, long c, long d, long e, long f) {
  long sum = 0;
  for (long turn = 0; turn < a; ++turn) {
    sum += elsewhere(turn) * b + elsewhere(c) * d + elsewhere(e) * f;
  }
  return sum;
}

KEPT long passes_on_the_stack(long value) {
  return elsewhere(value, 1, 2, 3, 4, 5, 6, 7, 8, value) + elsewhere(value, 1, 2, 3, 4, 5, value);
}

KEPT long returns_before_its_frame(const long* value) {
  if (value == 0) return 0;
  return elsewhere(*value) + *value;
}

KEPT long has_a_large_frame(long index) {
  char buffer[9000];
  fill(buffer);
  return buffer[index];
}

KEPT long has_a_variable_frame(long size) {
  char* buffer = 0;
  if (size > 10) buffer = __builtin_alloca(size);
  fill(buffer);
  return elsewhere(size) + 1;
}

KEPT long chooses(long kind, long value) {
  for (;; kind = elsewhere(value)) {
    switch (kind) {
      case 0:
        return value;
      case 1:
        value += elsewhere(1);
        break;
      case 2:
        value *= 7;
        break;
      case 3:
        value ^= elsewhere(value, 3);
        break;
      case 4:
        give_up(value);
      case 5:
        return elsewhere(value);
      case 6:
        value -= 11;
        break;
      default:
        value = -value;
    }
  }
}

KEPT void never_returns(long (*function)(long), long value) {
  elsewhere(value);
  give_up(function(value));
}

KEPT long only_jumps(long value, long (*function)(long)) {
  return function(value + 1);
}

KEPT long jumps_after_its_frame(long value, long (*function)(long)) {
  return function(elsewhere(value));
}

KEPT void serves_forever(long* counts) {
  for (;;) {
    counts[elsewhere(0) & 7] += 1;
  }
}

KEPT long checks_first(long value) {
  if (elsewhere(value) < 0) give_up(value);
  return value;
}

KEPT long ends_the_file(long value) {
  return value - 1;
}
