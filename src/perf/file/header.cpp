#include "perf/file/header.h"

#include <cerrno>

namespace scorch::perfdata {

Architecture Features::architecture() const {
  if (machine == "x86_64" || machine == "amd64") return Architecture::x86_64;
  if (machine == "aarch64" || machine == "arm64") return Architecture::aarch64;
  return Architecture::other;
}

EndCause end_cause_of_write_error(int system_code) {
  if (system_code == EFBIG) return EndCause::file_size_limit;
  if (system_code == ENOSPC || system_code == EDQUOT) return EndCause::disk_full;
  return EndCause::write_error;
}

std::optional<std::string> early_end_warning(EndCause cause) {
  const auto because = [](const std::string& reason) {
    return "the recording was stopped early because " + reason + ", so it covers only the first part of the run";
  };
  switch (cause) {
    case EndCause::max_size:
      return because("it reached --max-size");
    case EndCause::file_size_limit:
      return because("it reached the file size limit (ulimit -f)");
    case EndCause::disk_full:
      return because("the disk was full");
    case EndCause::write_error:
      return because("a write to it failed");
    case EndCause::unknown:
    case EndCause::target_ended:
    case EndCause::duration:
    case EndCause::signal:
    case EndCause::rotation:
      break;
  }
  return std::nullopt;
}

}  // namespace scorch::perfdata
