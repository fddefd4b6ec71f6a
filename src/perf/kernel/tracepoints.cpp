#include "perf/kernel/tracepoints.h"

#include <unistd.h>

#include <cerrno>

#include "base/text.h"
#include "perf/kernel/kernel_files.h"
#include "perf/records/trace_fields.h"

namespace scorch::kernel {

Result<> check_tracefs(const std::string& tracefs) {
  const auto readable = [&](const char* file) { return access((tracefs + file).c_str(), R_OK) == 0; };
  // The folder may be open to all while the files in it are not.
  if (readable("/events") && (readable("/events/header_page") || errno == ENOENT)) return {};
  if (errno == EACCES) {
    return fail(
        "tracepoints need {0}, which this user may not read. Run with sudo, or open it to your group: "
        "sudo mount -o remount,mode=750,gid=$(id -g) {0}",
        tracefs);
  }
  return fail("tracepoints need tracefs, which is not mounted. Mount it with: sudo mount -t tracefs nodev {}", tracefs);
}

std::vector<Tracepoint> find_tracepoints(const std::string& tracefs, std::string_view system, std::string_view name) {
  std::vector<Tracepoint> found;
  for (const std::string& folder : folder_entries(tracefs + "/events")) {
    if (!matches_wildcard(system, folder)) continue;
    const std::string path = fmt::format("{}/events/{}", tracefs, folder);
    for (const std::string& event : folder_entries(path)) {
      if (!matches_wildcard(name, event)) continue;
      const std::optional<std::string> text = read_attribute(fmt::format("{}/{}/id", path, event));
      if (const auto id = parse_integer<uint64_t>(text.value_or(""))) found.push_back({folder, event, *id});
    }
  }
  return found;
}

std::vector<std::string> tracepoint_fields(const std::string& tracefs, const Tracepoint& tracepoint) {
  const std::string format =
      read_attribute(fmt::format("{}/events/{}/{}/format", tracefs, tracepoint.system, tracepoint.name)).value_or("");
  std::vector<std::string> names;
  for (records::TraceField& field : records::parse_trace_fields(format)) {
    names.push_back(std::move(field.name));
  }
  return names;
}

}  // namespace scorch::kernel
