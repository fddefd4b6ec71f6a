#include "sources/counting/group_opener.h"

#include <algorithm>
#include <cerrno>

#include "perf/kernel/core_kinds.h"
#include "perf/kernel/open_event.h"
#include "perf/kernel/proc.h"

namespace scorch::counting {
namespace {

using kernel::EventSpec;
using kernel::Placement;

/// Without the kernel level these open, and then count 0 whatever happens.
bool happens_only_in_kernel(const EventSpec& event) {
  const uint64_t config = event.attr.config;
  return event.attr.type == PERF_TYPE_SOFTWARE &&
         (config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS ||
          config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

bool may_count_user_level(const Placement& place) {
  return kernel::open_event(silent_event(), place).has_value();
}

}  // namespace

GroupOpener::GroupOpener(CounterSet& set, std::span<const CounterRequest> group, Pid command_pid)
    : set_(set),
      group_(group),
      first_(set.counters_.size()),
      command_pid_(command_pid),
      target_(group.front().target),
      opened_(group.size()) {
  if (lead().event.is_uncore && !target_.system_wide()) target_ = {.all_cpus = true};
  tracks_tasks_ = (lead().at_exit || lead().at_switch) && !target_.system_wide();

  for (const CounterRequest& request : group) {
    perf_event_attr& attr = set_.counters_.emplace_back(Counter{.event = request.event}).event.attr;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.sample_period = 0;
    attr.freq = 0;
    attr.precise_ip = 0;
    set_.counters_.back().event.highest_precision = false;
    set_following(attr);
    if (tracks_tasks_) use_task_record_layout(attr);
    attr.inherit_stat = tracks_tasks_ && attr.inherit;
  }
}

void GroupOpener::set_following(perf_event_attr& attr) const {
  if (target_.system_wide()) return;
  attr.inherit = target_.inherit || lead().follows_threads;
  attr.inherit_thread = !target_.inherit && lead().follows_threads;
}

bool GroupOpener::starts_at_exec(const Placement& place) const {
  return place.tid >= 0 && place.tid == command_pid_;
}

Result<std::vector<Placement>> GroupOpener::find_places() {
  if (lead().counts_command_too && target_.attaches() && command_pid_ > 0) target_.tids.push_back(command_pid_);
  // The kernel gives no ring to an inherited event that follows a thread to any CPU.
  const bool on_each_cpu = tracks_tasks_ || std::ranges::any_of(group_, kernel::needs_own_cpus, &CounterRequest::event);
  return kernel::place_target(target_, command_pid_,
                              on_each_cpu ? kernel::ThreadPlacement::each_cpu : kernel::ThreadPlacement::any_cpu);
}

Result<> GroupOpener::open(const TaskCountSink& sink) {
  SCORCH_ASSIGN(const std::vector<Placement> places, find_places());
  for (const Placement& place : places) {
    Result<> opened = open_at(place);
    const bool thread_has_gone = !opened && opened.error().system_code == ESRCH;
    if (!opened && !thread_has_gone) return opened;
  }
  for (size_t member = 0; member < group_.size(); ++member) {
    settle(member, places, sink);
  }
  return {};
}

Result<> GroupOpener::open_at(const Placement& place) {
  if (tracks_tasks_) SCORCH_TRY(set_.rings_.watch_thread(place));
  if (place.cgroup) start_cgroup_clocks(place);
  int leader = -1;
  const bool at_switch = tracks_tasks_ && lead().at_switch;
  if (at_switch) {
    SCORCH_ASSIGN(leader, open_switch_event(place));
  }
  const size_t before = set_.descriptors_.size();
  for (size_t member = 0; member < group_.size(); ++member) {
    if (counter(member).unsupported || !kernel::opens_at(counter(member).event, place)) continue;
    SCORCH_TRY(add_member(member, place, leader));
  }
  if (!at_switch) return {};

  std::vector<size_t> requests;
  for (size_t index = before; index < set_.descriptors_.size(); ++index) {
    requests.push_back(set_.descriptors_[index].request);
  }
  if (!requests.empty()) set_.leaders_.push_back({leader, starts_at_exec(place)});
  return set_.rings_.collect_switches(leader, place, std::move(requests));
}

/// On Linux 7.3, enabling a cgroup's event finds the cgroup's clock on that CPU stopped, or long behind. An event that
/// runs from its opening brings the clock up to date, and starts it unless the CPU already has other events.
void GroupOpener::start_cgroup_clocks(const Placement& place) {
  if (set_.cgroup_clocks_.contains(place.cpu)) return;
  // The group's own events meet the same refusal, and report it under their names.
  if (auto running = kernel::open_event(silent_event(), place)) set_.cgroup_clocks_[place.cpu] = std::move(*running);
}

/// Leads the group, and samples all its counts at every switch. There is no falling back to user level: the event
/// would open and never fire.
Result<int> GroupOpener::open_switch_event(const Placement& place) {
  EventSpec event;
  event.name = "context switches";
  perf_event_attr& attr = event.attr;
  use_task_record_layout(attr);
  set_following(attr);
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  attr.sample_period = 1;
  attr.sample_type |= PERF_SAMPLE_READ;
  attr.read_format = PERF_FORMAT_GROUP;
  attr.disabled = 1;
  attr.enable_on_exec = starts_at_exec(place);

  Result<FileDescriptor> descriptor = kernel::open_event(event, place);
  if (!descriptor && descriptor.error().system_code == EINVAL && attr.inherit) {
    return fail("counts for each context switch follow new threads only since Linux 6.12. Add --no-inherit.");
  }
  if (!descriptor) return Failure(descriptor.error());
  return set_.switch_events_.emplace_back(std::move(*descriptor)).get();
}

Result<FileDescriptor> GroupOpener::open_member(size_t member, const Placement& place, int leader) {
  EventSpec& event = counter(member).event;
  event.attr.disabled = leader < 0;
  event.attr.enable_on_exec = leader < 0 && starts_at_exec(place);
  if (leader >= 0) event.attr.pinned = event.attr.exclusive = 0;
  if (opened_[member] || happens_only_in_kernel(event)) return kernel::open_event(event, place, leader);

  const bool had_kernel = !event.attr.exclude_kernel;
  Result<FileDescriptor> descriptor = kernel::open_event_adapting(event, place, leader);
  counter(member).left_out_kernel = had_kernel && event.attr.exclude_kernel;
  return descriptor;
}

/// The first member that opens becomes the `leader`.
Result<> GroupOpener::add_member(size_t member, const Placement& place, int& leader) {
  const EventSpec& event = counter(member).event;
  bool leads = leader < 0;
  Result<FileDescriptor> descriptor = open_member(member, place, leader);
  if (!descriptor && !leads && event.weak_group && !lead().at_switch && kernel::is_unsupported(descriptor.error())) {
    leads = true;
    descriptor = open_member(member, place, -1);
  }
  if (!descriptor) {
    const Error& error = descriptor.error();
    // Where the thread itself may be counted, a refusal of the kernel level spoils this event only.
    const bool needs_kernel =
        error.system_code == EACCES && happens_only_in_kernel(event) && may_count_user_level(place);
    if (opened_[member] || !(kernel::is_unsupported(error) || needs_kernel)) return Failure(error);
    counter(member).unsupported = error.message;
    return {};
  }

  opened_[member] = true;
  const int number = descriptor->get();
  if (leads) {
    leader = number;
    set_.leaders_.push_back({number, starts_at_exec(place)});
  }
  set_.descriptors_.push_back({std::move(*descriptor), first_ + member, place});
  if (event.attr.inherit_stat) return set_.rings_.collect_exits(number, place, first_ + member);
  return {};
}

void GroupOpener::settle(size_t member, std::span<const Placement> places, const TaskCountSink& sink) {
  Counter& own = counter(member);
  const auto usable = [&](const Placement& place) { return kernel::opens_at(own.event, place); };
  if (!own.unsupported && std::ranges::none_of(places, usable)) {
    own.unsupported = fmt::format("cannot open {}: its PMU is on none of the chosen CPUs.", own.event.name);
  }
  if (!opened_[member] || target_.system_wide()) return;

  if (places.front().cpu >= 0) {
    const auto of_first_thread = [&](const Placement& place) {
      return place.tid == places.front().tid && usable(place);
    };
    own.spread = {.descriptors = static_cast<uint64_t>(std::ranges::count_if(places, of_first_thread)),
                  .never_scaled = !target_.cpus.empty() || !kernel::is_hardware(own.event.attr)};
  }
  if (!tracks_tasks_ || !sink) return;
  TaskLedger& ledger = set_.ledgers_.emplace_back(first_ + member, lead(), own.spread, sink);
  const kernel::Proc proc;
  for (const Placement& place : places) {
    ledger.add_origin(place.pid, place.tid, proc.status(place.tid).value_or(kernel::ThreadStatus{}).name);
  }
}

}  // namespace scorch::counting
