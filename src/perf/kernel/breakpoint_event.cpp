#include "perf/kernel/breakpoint_event.h"

#include <linux/hw_breakpoint.h>

#include "base/text.h"

namespace scorch::kernel {
namespace {

std::optional<uint32_t> breakpoint_access(std::string_view letters) {
  const std::string access = lower_case(letters);
  if (access == "r") return HW_BREAKPOINT_R;
  if (access == "w") return HW_BREAKPOINT_W;
  if (access == "rw" || access == "wr") return HW_BREAKPOINT_RW;
  if (access == "x") return HW_BREAKPOINT_X;
  return std::nullopt;
}

}  // namespace

Result<EventSpec> parse_breakpoint(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) return fail_usage("write '{}' as mem:ADDRESS[/LENGTH][:ACCESS]", text);
  const size_t slash = parts[1].find('/');
  const auto address = parse_integer<uint64_t>(parts[1].substr(0, slash), 0);
  if (!address) return fail_usage("'{}' needs an address, as in mem:0x404030:w", text);
  const std::optional<uint32_t> access = breakpoint_access(parts.size() == 3 ? parts[2] : "rw");
  if (!access) return fail_usage("'{}': the access must be r, w, rw or x", text);

  EventSpec event;
  event.attr.type = PERF_TYPE_BREAKPOINT;
  event.attr.bp_addr = *address;
  event.attr.bp_type = *access;
  event.attr.bp_len = *access == HW_BREAKPOINT_X ? sizeof(long) : uint64_t{HW_BREAKPOINT_LEN_4};
  if (slash != std::string_view::npos) {
    const auto length = parse_integer<uint64_t>(parts[1].substr(slash + 1), 0);
    if (length.value_or(0) == 0) return fail_usage("'{}': the length must be a number of bytes, such as 4 or 8", text);
    event.attr.bp_len = length.value_or(0);
  }
  return event;
}

}  // namespace scorch::kernel
