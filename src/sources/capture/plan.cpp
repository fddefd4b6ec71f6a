#include "sources/capture/plan.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstring>

#include "code/store/running_system.h"
#include "code/unwind/unwinder.h"
#include "perf/kernel/capabilities.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/event_clock.h"
#include "perf/kernel/proc.h"
#include "perf/kernel/ring.h"
#include "sources/capture/bpf_plan.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/stack_rewriter.h"
#include "sources/waits/wait_joiner.h"

namespace scorch::capture {
namespace {

bool counts_occurrences(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_TRACEPOINT || attr.type == PERF_TYPE_BREAKPOINT;
}

void use_ring_layout(perf_event_attr& attr) {
  attr.size = sizeof attr;
  attr.sample_type = (attr.sample_type | ring_fields) & ~uint64_t{PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID};
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = kernel::event_clock;
}

void set_rate(perf_event_attr& attr, const EventRequest& request, const CaptureOptions& options,
              const SystemLimits& limits) {
  const bool request_has_rate = request.frequency != 0 || request.period != 0;
  const uint64_t frequency = request_has_rate ? request.frequency : options.frequency;
  const uint64_t period = request_has_rate ? request.period : options.period;

  const bool has_own_rate = attr.sample_period != 0;
  const bool takes_every_hit = !has_own_rate && period == 0 && frequency == 0 && counts_occurrences(attr);
  if (takes_every_hit) {
    attr.sample_period = 1;
  } else if (!has_own_rate) {
    attr.freq = period == 0;
    attr.sample_period =
        attr.freq ? std::min(frequency != 0 ? frequency : default_frequency, limits.max_frequency) : period;
  }
  // A software event with a fixed period goes without PERF_SAMPLE_PERIOD: with it, the kernel would sample every hit.
  const bool in_software = attr.type == PERF_TYPE_SOFTWARE || counts_occurrences(attr);
  if (attr.freq || takes_every_hit || !in_software) attr.sample_type |= PERF_SAMPLE_PERIOD;
}

void set_stacks(perf_event_attr& attr, StackMode mode, bool raw_stacks) {
  if (mode == StackMode::none) return;
  attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
  if (mode == StackMode::lbr) {
    attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_NO_CYCLES |
                              PERF_SAMPLE_BRANCH_NO_FLAGS;
  }
  const uint64_t registers = unwind::needed_registers(host_architecture);
  if (mode == StackMode::dwarf && registers != 0) {
    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = registers;
    attr.sample_stack_user = largest_stack_size;
    // Only frame pointers lead from Go's runtime back to the goroutine's stack. perf would show those frames twice.
    attr.exclude_callchain_user = raw_stacks;
  }
  // A function that calls nothing may keep its return address in this register only, where the kernel does not look.
  const uint64_t link_register = unwind::link_register_bit(host_architecture);
  if (mode == StackMode::frame_pointer && link_register != 0) {
    attr.sample_type |= PERF_SAMPLE_REGS_USER;
    attr.sample_regs_user = link_register;
  }
}

/// Sets up a group member whose counter is read in its leader's samples. It takes no samples itself, but readers expect
/// it to have its leader's layout.
void follow_reading_leader(const perf_event_attr& leader, perf_event_attr& attr) {
  attr.freq = 0;
  attr.sample_period = 0;
  attr.sample_type = leader.sample_type;
  attr.sample_regs_user = leader.sample_regs_user;
  attr.branch_sample_type = leader.branch_sample_type;
  attr.read_format = leader.read_format;
}

void take_sideband_bits(const perf_event_attr& sideband, perf_event_attr& attr) {
  attr.mmap = sideband.mmap;
  attr.mmap2 = sideband.mmap2;
  attr.mmap_data = sideband.mmap_data;
  attr.build_id = sideband.build_id;
  attr.comm = sideband.comm;
  attr.comm_exec = sideband.comm_exec;
  attr.task = sideband.task;
  attr.ksymbol = sideband.ksymbol;
}

perf_event_attr delivered_wait_attr(records::EventKind kind, const records::EventTable& opened,
                                    const SystemLimits& limits) {
  perf_event_attr attr = waits::wait_event(kind).attr;
  use_ring_layout(attr);
  // Both events get their stacks from what was opened for the first.
  const auto source = std::ranges::find(opened.all(), records::EventKind::blocked_time, &records::Event::kind);
  if (unwind::has_frame_pointer_stacks(source->attr)) attr.sample_max_stack = limits.max_stack;
  return attr;
}

}  // namespace

SystemLimits SystemLimits::current() {
  const kernel::Proc proc;
  SystemLimits limits;
  limits.cpu_count = kernel::online_cpus().size();
  limits.page_size = kernel::page_size();
  limits.max_frequency = static_cast<uint64_t>(proc.setting("kernel/perf_event_max_sample_rate").value_or(100'000));
  limits.max_stack = static_cast<uint16_t>(proc.setting("kernel/perf_event_max_stack").value_or(127));
  limits.build_ids_leak = leaks_build_id_flag(store::running_kernel_release());
  limits.may_sample_kernel = kernel::has_capability(CAP_PERFMON) || kernel::has_capability(CAP_SYS_ADMIN) ||
                             proc.setting("kernel/perf_event_paranoid").value_or(2) <= 1;

  rlimit lockable{};
  getrlimit(RLIMIT_MEMLOCK, &lockable);
  const bool unlimited = lockable.rlim_cur == RLIM_INFINITY || kernel::has_capability(CAP_IPC_LOCK) ||
                         proc.setting("kernel/perf_event_paranoid").value_or(2) < 0;
  const auto per_cpu = static_cast<uint64_t>(proc.setting("kernel/perf_event_mlock_kb").value_or(516)) << 10;
  // The kernel counts in whole pages.
  limits.allowance_per_cpu = per_cpu / limits.page_size * limits.page_size;
  if (!unlimited) limits.locked_memory = lockable.rlim_cur + limits.allowance_per_cpu * limits.cpu_count;
  return limits;
}

CaptureThreads threads_for(size_t sampled_cpus, size_t usable_cpus) {
  // One thread of each kind keeps up with many more CPUs at the default rate. The margin is for high rates and deep
  // stacks, and a helper without work costs little.
  const auto one_for_each = [&](size_t cpus, size_t most) {
    return static_cast<unsigned>(std::clamp<size_t>(std::min(sampled_cpus / cpus, usable_cpus / 2), 1, most));
  };
  return {.draining = one_for_each(16, 8), .unwinding = one_for_each(8, 16)};
}

kernel::EventSpec sampling_spec(const EventRequest& request, const kernel::EventSpec* leader,
                                const CaptureOptions& options, const SystemLimits& limits) {
  const kernel::Target& target = request.target ? *request.target : options.target;
  const bool is_for_waits = request.kind && records::has_waits(*request.kind);
  const bool is_users_own = !request.kind;
  kernel::EventSpec spec = request.spec;
  perf_event_attr& attr = spec.attr;

  if (is_users_own) attr.sample_type |= options.sample_fields;
  if (is_users_own && attr.branch_sample_type == 0) attr.branch_sample_type = options.branch_filter;
  if (attr.type == PERF_TYPE_TRACEPOINT || spec.pmu.starts_with("ibs_")) attr.sample_type |= PERF_SAMPLE_RAW;
  use_ring_layout(attr);
  set_rate(attr, request, options, limits);
  const StackMode stacks = request.stacks.value_or(options.stacks);
  set_stacks(attr, is_for_waits && stacks == StackMode::lbr ? StackMode::dwarf : stacks,
             options.raw_stacks && !is_for_waits);
  if (attr.branch_sample_type != 0) attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;

  attr.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST | PERF_FORMAT_TOTAL_TIME_RUNNING;
  if (spec.samples_read_group && leader == nullptr) {
    attr.sample_type |= PERF_SAMPLE_READ;
    attr.read_format |= PERF_FORMAT_GROUP;
  }
  if (leader != nullptr && leader->samples_read_group) follow_reading_leader(leader->attr, attr);
  attr.exclude_callchain_kernel = attr.exclude_kernel;

  attr.inherit = !target.system_wide() && (target.inherit || attr.inherit_thread);
  attr.disabled = leader == nullptr;
  attr.enable_on_exec = leader == nullptr && target.is_command();
  return spec;
}

records::Event opened_event(const kernel::EventSpec& spec, std::optional<records::EventKind> kind) {
  records::Event event{.attr = spec.attr, .name = spec.name};
  event.set_kind(kind.value_or(records::counted_kind(spec.attr)));
  // Its samples pass through no ring, and their stacks come in pieces.
  if (kind == records::EventKind::allocated_bytes) {
    set_stacks(event.attr, StackMode::dwarf, true);
    event.attr.sample_stack_user = 0;
  }
  return event;
}

bool leaks_build_id_flag(const std::string& release) {
  return strverscmp(release.c_str(), "7.3") < 0;
}

kernel::EventSpec sideband_spec(bool data_mappings) {
  kernel::EventSpec spec{.name = "mappings"};
  perf_event_attr& attr = spec.attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.sample_period = 1;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;
  attr.disabled = 1;
  use_ring_layout(attr);
  attr.mmap = 1;
  attr.mmap2 = 1;
  attr.mmap_data = data_mappings;
  attr.build_id = 1;
  attr.comm = 1;
  attr.comm_exec = 1;
  attr.task = 1;
  attr.ksymbol = 1;
  return spec;
}

kernel::EventSpec stack_piece_spec() {
  kernel::EventSpec spec{.name = "the BPF program's output"};
  spec.attr.type = PERF_TYPE_SOFTWARE;
  spec.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
  spec.attr.sample_period = 1;
  spec.attr.sample_type = PERF_SAMPLE_RAW;
  use_ring_layout(spec.attr);
  return spec;
}

records::EventTable delivered_events(const records::EventTable& opened, bool raw_stacks, const SystemLimits& limits) {
  std::vector<records::Event> events(opened.all().begin(), opened.all().end() - 1);
  const bool reads_counters = std::ranges::any_of(events, [](const records::Event& event) {
    return (event.attr.sample_type & PERF_SAMPLE_READ) != 0 || event.attr.inherit_stat;
  });
  for (records::Event& event : events) {
    if ((event.attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0) event.attr.sample_max_stack = limits.max_stack;
    // One sample of a deep stack may stand for several periods.
    if (has_stacks_in_pieces(event.attr)) event.attr.sample_type |= PERF_SAMPLE_PERIOD;
    if (!raw_stacks) event.attr = with_unwound_stacks(event.attr, host_architecture);
    if (records::has_waits(event.kind())) event.attr = delivered_wait_attr(event.kind(), opened, limits);
    if (reads_counters) continue;
    event.attr.read_format = PERF_FORMAT_ID;
    event.ids.resize(1);
    if (events.size() == 1) event.attr.sample_type &= ~uint64_t{PERF_SAMPLE_IDENTIFIER};
  }
  take_sideband_bits(opened.all().back().attr, events.front().attr);
  return records::EventTable(std::move(events));
}

}  // namespace scorch::capture
