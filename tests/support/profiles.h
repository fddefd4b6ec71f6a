// Profiles with a known answer, from a few lines of text.
#pragma once

#include <string_view>
#include <vector>

#include "model/profile/profile.h"

namespace scorch::test {

/// Each line is "THREAD;OUTERMOST;...;INNERMOST SAMPLES[,ATTRIBUTE]...", such as "app;main;parse 3".
///
///   THREAD     "comm" or "comm/PID/TID"
///   a frame    "[binary!]function[@file:line][+OFFSET]". The binary is "app" unless given; "kernel" is the kernel,
///              "jit" is JIT code and "unknown" no mapping. "[truncated]" marks a cut stack.
///   inlining   "caller>inlined>inlined_deeper" is one location.
///   ATTRIBUTE  event=NAME ("cpu-clock"), period=N (1000 a sample), cpu=N, time=N, level=hypervisor, or any
///              other KEY=VALUE as an attribute.
profile::Profile profile_of(const std::vector<std::string_view>& lines);

}  // namespace scorch::test
