#include "code/store/running_process.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace scorch::store {
namespace {

constexpr Nanoseconds nanoseconds_in_second = 1'000'000'000;

std::optional<uint32_t> last_number_of_status_line(std::string_view status, std::string_view key) {
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(key)) return parse_integer<uint32_t>(line.substr(line.rfind('\t') + 1));
  }
  return std::nullopt;
}

std::optional<uint64_t> start_in_ticks(std::string_view stat) {
  // Field 22. The second is the name, which may hold anything and ends at the last parenthesis.
  constexpr size_t fields_after_name = 20;
  const std::vector<std::string_view> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  return fields.size() > fields_after_name ? parse_integer<uint64_t>(fields[fields_after_name]) : std::nullopt;
}

}  // namespace

std::optional<RunningProcess> running_process(Pid pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const std::optional<uint32_t> user = last_number_of_status_line(status, "Uid:");
  const std::optional<uint64_t> ticks = start_in_ticks(read_file(fmt::format("/proc/{}/stat", pid)).value_or(""));
  if (!user || !ticks) return std::nullopt;

  const Nanoseconds tick = nanoseconds_in_second / static_cast<Nanoseconds>(sysconf(_SC_CLK_TCK));
  const std::optional<uint32_t> own_pid = last_number_of_status_line(status, "NStgid:");
  // /proc gives the start by the reader's own clock, so a time namespace cancels out.
  const Nanoseconds age = read_clock(CLOCK_BOOTTIME) - *ticks * tick;
  return RunningProcess{.user = *user,
                        .own_pid = own_pid ? static_cast<Pid>(*own_pid) : pid,
                        .started = read_clock(CLOCK_REALTIME) - age};
}

}  // namespace scorch::store
