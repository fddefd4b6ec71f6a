#pragma once

namespace scorch {

/// Starts fetching a cache line. The address need not be valid.
[[gnu::always_inline]] inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // g++ takes a function that does nothing but prefetch for one without effects, and drops the calls to it.
  asm volatile("");
}

}  // namespace scorch
