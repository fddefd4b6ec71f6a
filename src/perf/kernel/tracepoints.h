// The tracepoints that tracefs describes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace scorch::kernel {

struct Tracepoint {
  std::string system;
  std::string name;
  /// The `config` that opens it.
  uint64_t id = 0;

  std::string full_name() const { return system + ":" + name; }
};

/// Fails, with the fix, if tracefs is not mounted or not readable.
Result<> check_tracefs(const std::string& tracefs);

/// Those that match both wildcards, in any letter case, sorted by name.
std::vector<Tracepoint> find_tracepoints(const std::string& tracefs, std::string_view system, std::string_view name);

/// The names of its fields, without those that all tracepoints have.
std::vector<std::string> tracepoint_fields(const std::string& tracefs, const Tracepoint& tracepoint);

}  // namespace scorch::kernel
