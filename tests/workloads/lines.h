#pragma once

static inline __attribute__((always_inline)) unsigned long mix(unsigned long value, long rounds) {
  for (long round = 0; round < rounds; ++round) {
    value = (value ^ value >> 29) * 0x9e3779b97f4a7c15UL + 1;
  }
  return value;
}

static inline __attribute__((always_inline)) unsigned long mix_twice(unsigned long value, long rounds) {
  value = mix(value, rounds);
  return mix(value + 7, rounds);
}

unsigned long from_other_unit(unsigned long value, long rounds);
