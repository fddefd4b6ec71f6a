// The figures in top's header, which cover the samples since the last refresh.
#pragma once

#include <string>

#include "model/profile/profile.h"

namespace scorch::top {

struct SampleRates {
  /// Of all events, idle and hidden samples included.
  double samples_per_second = 0;
  /// Shares of the first event, from 0 to 1. The kernel's share does not include idle time.
  double kernel_share = 0;
  double idle_share = 0;
};

SampleRates measure_rates(const profile::Profile& interval, double seconds);

/// Takes out the entries that get no row: those of idle functions, and of a hidden level.
void drop_hidden(profile::Profile& interval, bool hide_kernel, bool hide_user);

/// What is being sampled, in words.
struct Subject {
  std::string target;
  std::string events;
  bool can_idle = false;
};

/// "process 812: 998 samples/s, kernel 1.5%, lost 0". Printable.
std::string rates_text(const Subject& subject, const SampleRates& rates, uint64_t lost_samples);

}  // namespace scorch::top
