// What the header of top says about the latest stretch of samples.
#pragma once

#include <string>

#include "model/profile/profile.h"

namespace scorch::top {

struct Pulse {
  /// Of all events, idle and hidden samples included.
  double samples_per_second = 0;
  /// From 0 to 1, of the first event. Idle time is no part of the kernel's share.
  double kernel_share = 0;
  double idle_share = 0;
};

Pulse measure_pulse(const profile::Profile& stretch, double seconds);

/// Takes out the entries that get no row: those of idle functions, and of a hidden level.
void drop_hidden(profile::Profile& stretch, bool hide_kernel, bool hide_user);

/// What is being sampled, in words.
struct Subject {
  std::string target;
  std::string events;
  bool can_idle = false;
};

/// "process 812: 998 samples/s, kernel 1.5%, lost 0". Printable.
std::string pulse_text(const Subject& subject, const Pulse& pulse, uint64_t lost_samples);

}  // namespace scorch::top
