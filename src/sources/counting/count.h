#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/ids.h"

namespace scorch::counting {

/// What the kernel reports of a counter. Where events take turns on the hardware, `running` is less than `enabled`.
struct Count {
  uint64_t raw = 0;
  Nanoseconds enabled = 0;
  Nanoseconds running = 0;

  /// It was enabled, but never got its turn on the hardware.
  bool is_starved() const { return enabled > 0 && running == 0; }
  /// It counted, but the kernel kept no time for it. That happens to a cgroup's counters.
  bool is_untimed() const { return enabled == 0 && raw > 0; }

  /// The estimate for the whole of `enabled`. Nothing if the counter never ran, which is not the same as 0.
  std::optional<uint64_t> scaled() const {
    if (running == 0 && !is_untimed()) return std::nullopt;
    if (running >= enabled) return raw;
    const __uint128_t estimate = (__uint128_t{raw} * enabled + running / 2) / running;
    return static_cast<uint64_t>(std::min<__uint128_t>(estimate, UINT64_MAX));
  }

  /// The share of the time that was measured, from 0 to 1.
  double coverage() const {
    return running >= enabled ? 1 : static_cast<double>(running) / static_cast<double>(enabled);
  }

  Count& operator+=(const Count& more) {
    raw += more.raw;
    enabled += more.enabled;
    running += more.running;
    return *this;
  }

  /// Stops at 0, since a pinned counter that lost its place reads as nothing from then on.
  Count operator-(const Count& earlier) const {
    return {raw - std::min(raw, earlier.raw), enabled - std::min(enabled, earlier.enabled),
            running - std::min(running, earlier.running)};
  }

  bool operator==(const Count&) const = default;
};

/// How to read the sum of a thread's descriptors, when it has one for each of several CPUs. Each of them is enabled
/// wherever the thread runs, but running only on its own CPU.
struct CpuSpread {
  uint64_t descriptors = 1;
  /// The time that is missing was spent on other CPUs, so it calls for no scaling.
  bool never_scaled = false;

  Count settle(const Count& sum) const {
    return {sum.raw, never_scaled ? sum.running : std::max(sum.running, sum.enabled / descriptors), sum.running};
  }
};

}  // namespace scorch::counting
