#include "sources/counting/task_rings.h"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "perf/kernel/capabilities.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/event_clock.h"
#include "perf/kernel/open_event.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch::counting {
namespace {

using records::RecordType;
using records::RecordView;

/// Locked memory is short, so the more CPUs share `total` bytes, the smaller each ring.
struct RingBudget {
  size_t total;
  size_t least;
  size_t most;
};
// A switch or an exit takes 64 bytes.
constexpr RingBudget cpu_ring_budget{4 << 20, 256 << 10, 2 << 20};
constexpr RingBudget exit_ring_budget{512 << 10, 16 << 10, 128 << 10};

perf_event_attr task_record_attr() {
  perf_event_attr attr{};
  use_task_record_layout(attr);
  return attr;
}

bool may_lock_plenty() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur >= 2 * cpu_ring_budget.total || kernel::has_capability(CAP_IPC_LOCK);
}

Result<kernel::Ring> map_largest_ring(int descriptor, const RingBudget& budget) {
  // Half of the kernel's usual allowance for a CPU is all that is certain to leave room for the other kind of ring.
  const size_t most = may_lock_plenty() ? budget.most : std::min<size_t>(budget.most, 256 << 10);
  const size_t share = std::clamp(budget.total / kernel::online_cpus().size(), budget.least, most);
  for (size_t bytes = std::max(std::bit_floor(share), kernel::page_size());; bytes /= 2) {
    Result<kernel::Ring> ring = kernel::Ring::map(descriptor, bytes);
    if (ring || bytes == kernel::page_size()) return ring;
  }
}

/// The kernel reports a loss only with the next record that fits, and at the end of a run none may come.
bool is_full(const kernel::Ring& ring) {
  constexpr size_t largest_record = 512;
  return ring.head() - ring.position() + largest_record > ring.capacity();
}

template <class Function>
void for_each_record(kernel::Ring& ring, const Function& function) {
  struct Sink : records::RecordSink {
    explicit Sink(const Function& to_call) : call(to_call) {}
    void add(RecordView record) override { call(record); }
    const Function& call;
  } sink(function);
  ring.drain(sink);
}

Timestamp task_record_time(RecordView record) {
  return records::parse_sample_id(task_record_attr(), record).value_or(records::SampleId{}).time;
}

}  // namespace

void use_task_record_layout(perf_event_attr& attr) {
  attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = kernel::event_clock;
}

kernel::EventSpec silent_event() {
  kernel::EventSpec event;
  event.name = "dummy";
  event.attr = task_record_attr();
  event.attr.type = PERF_TYPE_SOFTWARE;
  event.attr.config = PERF_COUNT_SW_DUMMY;
  event.attr.exclude_kernel = 1;
  event.attr.exclude_hv = 1;
  return event;
}

Result<> TaskRings::send_to_cpu_ring(int descriptor, int cpu) {
  if (const auto found = cpu_rings_.find(cpu); found != cpu_rings_.end()) return found->second.receive_from(descriptor);
  SCORCH_ASSIGN(kernel::Ring ring, map_largest_ring(descriptor, cpu_ring_budget));
  cpu_rings_.emplace(cpu, std::move(ring));
  return {};
}

Result<> TaskRings::watch_thread(const kernel::Placement& thread) {
  if (!watched_.insert(thread.tid).second) return {};
  // With one event that is not inherited, a child's events are no clone of this thread's. The kernel then never swaps
  // the two sets at a switch, which would leave the child with the originals, whose exit is silent.
  kernel::EventSpec event = silent_event();
  SCORCH_ASSIGN(FileDescriptor marker, kernel::open_event(event, {.tid = thread.tid, .pid = thread.pid}));
  helpers_.push_back(std::move(marker));

  event.attr.inherit = 1;
  event.attr.task = 1;
  event.attr.comm = 1;
  for (const int cpu : kernel::online_cpus()) {
    SCORCH_ASSIGN(FileDescriptor descriptor,
                  kernel::open_event(event, {.tid = thread.tid, .pid = thread.pid, .cpu = cpu}));
    SCORCH_TRY(send_to_cpu_ring(descriptor.get(), cpu));
    helpers_.push_back(std::move(descriptor));
  }
  return {};
}

Result<> TaskRings::collect_exits(int descriptor, const kernel::Placement& place, size_t request) {
  SCORCH_ASSIGN(kernel::Ring ring, map_largest_ring(descriptor, exit_ring_budget));
  exit_rings_.push_back({std::move(ring), request, place});
  return {};
}

Result<> TaskRings::collect_switches(int leader, const kernel::Placement& place, std::vector<size_t> requests) {
  switch_groups_by_id_[kernel::event_id(leader)] = {place, std::move(requests)};
  return send_to_cpu_ring(leader, place.cpu);
}

void TaskRings::take_task_record(RecordView record) {
  if (record.type() == RecordType::sample) return take_switch(record);
  if (record.type() == RecordType::lost) overflowed_ = true;

  if (const auto fork = record.type() == RecordType::fork ? records::parse_task(record) : std::nullopt) {
    notes_.push_back({.kind = TaskNote::Kind::fork,
                      .time = fork->time,
                      .pid = fork->pid,
                      .tid = fork->tid,
                      .parent_pid = fork->parent_pid,
                      .parent_tid = fork->parent_tid});
  }
  if (const auto exit = record.type() == RecordType::exit ? records::parse_task(record) : std::nullopt) {
    notes_.push_back({.kind = TaskNote::Kind::exit_notice, .time = exit->time, .pid = exit->pid, .tid = exit->tid});
  }
  if (const auto comm = record.type() == RecordType::comm ? records::parse_comm(record) : std::nullopt) {
    notes_.push_back({.kind = TaskNote::Kind::rename,
                      .time = task_record_time(record),
                      .pid = comm->pid,
                      .tid = comm->tid,
                      .name = std::string(comm->name)});
  }
}

void TaskRings::take_switch(RecordView record) {
  perf_event_attr attr = task_record_attr();
  attr.sample_type |= PERF_SAMPLE_READ;
  attr.read_format = PERF_FORMAT_GROUP;
  records::Sample sample;
  if (!records::parse_sample(attr, record, sample)) return;
  const auto group = switch_groups_by_id_.find(sample.id);
  if (group == switch_groups_by_id_.end()) return;

  const records::ReadValues values(attr.read_format, sample.read);
  const std::vector<size_t>& requests = group->second.requests;
  // An exiting thread's group comes apart member by member. Its exit records cover that last stretch.
  if (values.size() != requests.size() + 1) return;
  for (size_t member = 0; member < requests.size(); ++member) {
    notes_.push_back({.kind = TaskNote::Kind::context_switch,
                      .time = sample.time,
                      .pid = sample.pid,
                      .tid = sample.tid,
                      .request = requests[member],
                      .origin_tid = group->second.place.tid,
                      .cpu = group->second.place.cpu,
                      .count = {.raw = values[member + 1].value}});
  }
}

void TaskRings::take_exit(RecordView record, const ExitRing& source) {
  if (record.type() == RecordType::lost) overflowed_ = true;
  if (record.type() != RecordType::read) return;
  ByteCursor cursor(record.body());
  notes_.push_back({.kind = TaskNote::Kind::thread_exit,
                    .time = task_record_time(record),
                    .pid = cursor.i32(),
                    .tid = cursor.i32(),
                    .request = source.request,
                    .origin_tid = source.place.tid,
                    .cpu = source.place.cpu,
                    .count = cursor.read<Count>()});
}

std::vector<TaskNote> TaskRings::drain(Timestamp until) {
  for (auto& entry : cpu_rings_) {
    if (is_full(entry.second)) overflowed_ = true;
    for_each_record(entry.second, [&](RecordView record) { take_task_record(record); });
  }
  for (ExitRing& source : exit_rings_) {
    if (is_full(source.ring)) overflowed_ = true;
    for_each_record(source.ring, [&](RecordView record) { take_exit(record, source); });
  }
  std::ranges::stable_sort(notes_, {}, &TaskNote::time);
  const auto later = std::ranges::upper_bound(notes_, until, {}, &TaskNote::time);
  std::vector<TaskNote> due(std::make_move_iterator(notes_.begin()), std::make_move_iterator(later));
  notes_.erase(notes_.begin(), later);
  return due;
}

}  // namespace scorch::counting
