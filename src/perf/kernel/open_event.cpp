#include "perf/kernel/open_event.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "perf/kernel/ibs_refusal.h"
#include "perf/kernel/proc.h"

namespace scorch::kernel {
namespace {

/// Leaves the reason in `errno`.
FileDescriptor call_perf_event_open(perf_event_attr attr, const Placement& placement, int group_leader) {
  attr.size = sizeof attr;
  // Asked for no bytes of stack, the kernel writes one word past the end of each sample. That wrecks the next record if
  // an interrupt has written it meanwhile, or the oldest one in a full ring.
  if ((attr.sample_type & PERF_SAMPLE_STACK_USER) != 0 && attr.sample_stack_user == 0) {
    attr.sample_stack_user = sizeof(uint64_t);
  }
  const unsigned long flags = PERF_FLAG_FD_CLOEXEC | (placement.cgroup ? PERF_FLAG_PID_CGROUP : 0);
  const int subject = placement.cgroup ? placement.cgroup->folder.get() : placement.tid;
  const long number = syscall(SYS_perf_event_open, &attr, subject, placement.cpu, group_leader, flags);
  return FileDescriptor(static_cast<int>(number));
}

Failure refusal(const EventSpec& spec, const Placement& placement, int code) {
  return Failure(
      Error{.message = explain_refusal(spec, placement, code, Circumstances::of(placement)), .system_code = code});
}

bool leave_out_kernel(EventSpec& spec) {
  if (spec.levels_given || spec.attr.exclude_kernel) return false;
  spec.attr.exclude_kernel = 1;
  spec.attr.exclude_hv = 1;
  if (spec.pmu.starts_with("ibs_")) spec.attr.config2 |= ibs_software_filter;
  // Newer kernels ask for the same privilege for the kernel's part of a call chain.
  if ((spec.attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0) spec.attr.exclude_callchain_kernel = 1;
  const size_t colon = spec.name.rfind(':');
  const bool has_modifiers =
      colon != std::string::npos && spec.name.find_first_not_of("pPSDGHIWe", colon + 1) == std::string::npos;
  spec.name += has_modifiers || spec.name.ends_with('/') ? "u" : ":u";
  return true;
}

/// Apple's PMU cannot count in guests, and refuses every event that does not leave them out.
bool leave_out_guests(EventSpec& spec) {
  if (spec.guests_settled || spec.attr.exclude_guest || !is_hardware(spec.attr) || spec.is_uncore) return false;
  spec.guests_settled = true;
  spec.attr.exclude_guest = 1;
  return true;
}

/// Newest first: Linux 6.0, 5.13, 5.12 and 5.1. Then what PMUs reject that cannot filter or have their own clock.
bool drop_optional_bit(perf_event_attr& attr) {
  if ((attr.read_format & PERF_FORMAT_LOST) != 0) {
    attr.read_format &= ~uint64_t{PERF_FORMAT_LOST};
  } else if (attr.inherit_thread) {
    attr.inherit_thread = 0;
    attr.inherit = 0;
  } else if (attr.build_id) {
    attr.build_id = 0;
  } else if ((attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) != 0) {
    attr.sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
  } else if (attr.ksymbol) {
    attr.ksymbol = 0;
  } else if (attr.exclude_guest) {
    attr.exclude_guest = 0;
  } else if (attr.inherit && (attr.sample_type & PERF_SAMPLE_READ) != 0) {
    attr.inherit = 0;  // Allowed together since Linux 6.12.
  } else {
    return false;
  }
  return true;
}

Result<FileDescriptor> with_filter(FileDescriptor descriptor, const EventSpec& spec) {
  if (spec.filter.empty() || ioctl(descriptor.get(), PERF_EVENT_IOC_SET_FILTER, spec.filter.c_str()) == 0) {
    return descriptor;
  }
  return fail_usage(
      "the kernel rejects the filter '{}' for {}. Compare its fields, as in 'pid != 0 && comm ~ \"a*\"'. "
      "'scorch list {}' shows them.",
      spec.filter, spec.name, spec.tracepoint);
}

bool opens_as_group(std::span<const EventSpec> group) {
  const Placement place{.tid = 0, .pid = 0, .cpu = group.front().cpus.empty() ? -1 : group.front().cpus.front()};
  std::vector<FileDescriptor> descriptors;
  for (EventSpec event : group) {
    event.attr.disabled = descriptors.empty();
    // When the kernel checks a group, it leaves out a disabled leader that lacks `enable_on_exec`.
    event.attr.enable_on_exec = descriptors.empty();
    const int leader = descriptors.empty() ? -1 : descriptors[0].get();
    Result<FileDescriptor> opened = open_event_adapting(event, place, leader);
    // The first refusal may hide that the PMU has no such event.
    if (!opened && opened.error().system_code == EACCES && leave_out_kernel(event))
      opened = open_event_adapting(event, place, leader);
    if (!opened) return !is_unsupported(opened.error()) && opened.error().system_code != ENOSPC;
    descriptors.push_back(std::move(*opened));
  }
  return true;
}

}  // namespace

Result<FileDescriptor> open_event(const EventSpec& spec, const Placement& placement, int group_leader) {
  FileDescriptor descriptor = call_perf_event_open(spec.attr, placement, group_leader);
  if (!descriptor) return refusal(spec, placement, errno);
  return with_filter(std::move(descriptor), spec);
}

bool weaken(EventSpec& spec, int code) {
  if (code == EACCES || code == EPERM) return leave_out_kernel(spec);
  if (code == EOPNOTSUPP && leave_out_guests(spec)) return true;
  return (code == EINVAL || code == EOPNOTSUPP) && drop_optional_bit(spec.attr);
}

Result<FileDescriptor> open_event_adapting(EventSpec& spec, const Placement& placement, int group_leader) {
  for (unsigned precision = spec.highest_precision ? 3 : spec.attr.precise_ip;; --precision) {
    EventSpec attempt = spec;
    attempt.attr.precise_ip = precision & 3;
    int code = 0;
    do {
      if (FileDescriptor descriptor = call_perf_event_open(attempt.attr, placement, group_leader)) {
        spec = std::move(attempt);
        return with_filter(std::move(descriptor), spec);
      }
      code = errno;
    } while (weaken(attempt, code));

    if (!spec.highest_precision || precision == 0) {
      // A PMU that cannot leave out the kernel rejects the fallback, but the cause is the missing privilege.
      const bool needs_kernel = code == EINVAL && attempt.attr.exclude_kernel && !spec.attr.exclude_kernel;
      const bool group_is_full = needs_kernel && group_leader >= 0 && call_perf_event_open(attempt.attr, placement, -1);
      if (needs_kernel && !group_is_full) return refusal(spec, placement, EACCES);
      attempt.name = spec.name;
      return refusal(attempt, placement, code);
    }
  }
}

bool is_unsupported(const Error& error) {
  const int code = error.system_code;
  return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP || code == EINVAL;
}

bool can_open_on_cpu(const perf_event_attr& attr, int cpu) {
  return static_cast<bool>(call_perf_event_open(attr, {.tid = 0, .cpu = cpu}, -1));
}

bool accepts_group(std::span<const EventSpec> group) {
  if (!opens_as_group(group)) return false;
  if (group.size() == 1 || Proc().setting("kernel/nmi_watchdog").value_or(0) == 0) return true;
  // The watchdog keeps a counter for its cycles, of which the kernel's check knows nothing. A group that needs that
  // counter would open and never run.
  EventSpec watchdog;
  watchdog.attr.type = PERF_TYPE_HARDWARE;
  watchdog.attr.config = PERF_COUNT_HW_CPU_CYCLES;
  std::vector<EventSpec> larger(group.begin(), group.end());
  larger.push_back(watchdog);
  const bool can_tell = opens_as_group(std::vector{group.front(), watchdog});
  return !can_tell || opens_as_group(larger);
}

bool has_hardware_counters() {
  perf_event_attr attr{};
  attr.type = PERF_TYPE_HARDWARE;
  attr.config = PERF_COUNT_HW_CPU_CYCLES;
  attr.disabled = 1;
  attr.exclude_kernel = 1;
  return call_perf_event_open(attr, {.tid = 0}, -1) || errno != ENOENT;
}

void enable_event(int descriptor) {
  ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

void disable_event(int descriptor) {
  ioctl(descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t event_id(int descriptor) {
  uint64_t id = 0;
  ioctl(descriptor, PERF_EVENT_IOC_ID, &id);
  return id;
}

}  // namespace scorch::kernel
