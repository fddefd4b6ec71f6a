#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace scorch::bpf {

/// As the kernel's KERNEL_VERSION.
constexpr uint32_t linux_version(uint32_t major, uint32_t minor, uint32_t patch) {
  return major << 16 | minor << 8 | patch;
}

/// What decides whether scorch loads its program.
struct Host {
  /// The upstream release that the kernel is made from, which distributions leave out of its name. 0 if unknown.
  uint32_t kernel_version = 0;
  /// CAP_BPF and CAP_PERFMON, or CAP_SYS_ADMIN.
  bool is_privileged = false;
  /// Root may lack those, as in a container.
  bool is_root = false;

  static Host current();
};

inline constexpr std::string_view lack_of_privilege = "it takes sudo";

/// The error is a few words on what is missing. With `is_forced`, an old kernel gets its chance, since its distribution
/// may have added what the program needs. A kernel that the program could hang never does.
Result<> check_support(const Host& host, bool is_forced);

/// A few words on why a program did not load, from the `errno` value.
Failure loading_failure(int code);

}  // namespace scorch::bpf
