#include "sources/capture/capture.h"

#include <algorithm>

#include "base/parallel.h"
#include "perf/kernel/event_clock.h"
#include "perf/kernel/priority.h"
#include "sources/capture/description.h"
#include "sources/capture/drain.h"
#include "sources/capture/event_choice.h"
#include "sources/capture/heap_reader.h"
#include "sources/capture/heap_transform.h"
#include "sources/capture/kernel_code.h"
#include "sources/capture/open_events.h"
#include "sources/capture/part_totals.h"
#include "sources/capture/pipeline.h"
#include "sources/capture/ring_lanes.h"
#include "sources/capture/synthesis.h"
#include "sources/capture/wait_capture.h"

namespace scorch::capture {
namespace {

void note_bpf_roles(std::span<const BpfRole> roles, const kernel::Target& target, PipelineSetup& setup) {
  for (size_t index = 0; index < roles.size(); ++index) {
    const auto event = static_cast<EventId>(index);
    if (roles[index].uses_program()) setup.events_with_bpf.insert(event);
    const Nanoseconds period = clock_period(setup.opened[event].attr);
    if (!roles[index].samples_whole_cpus || period == 0 || !target.is_command()) continue;
    setup.unsampled_start = setup.clocks_on_whole_cpus.empty() ? period : std::min(setup.unsampled_start, period);
    setup.clocks_on_whole_cpus.insert(event);
  }
}

/// The kernel's total also covers the time outside the window. The samples tell how it divides.
Nanoseconds part_inside_window(Nanoseconds cpu_time, const EventTotals& event) {
  if (event.outside_window == 0) return cpu_time;
  const double share = static_cast<double>(event.samples) / static_cast<double>(event.samples + event.outside_window);
  return static_cast<Nanoseconds>(static_cast<double>(cpu_time) * share);
}

}  // namespace

struct Capture::State {
  CaptureOptions options;
  Pid command_pid;
  /// A child that is forked between then and the start inherits events that are still off, so no record tells of it.
  std::vector<Pid> processes_before_opening;
  OpenEvents events;
  records::EventTable opened;
  records::EventTable delivered;
  std::vector<std::string> warnings;

  TimeWindow window;
  RoundQueue queue;
  /// Only with `CaptureOptions::runtimes`.
  std::unique_ptr<RuntimeFrames> runtimes;
  std::optional<Pipeline> pipeline;
  std::optional<RingLanes> lanes;
  std::unique_ptr<CommandLineReader> command_lines;
  /// Only with `CaptureOptions::wall`.
  std::optional<WaitCapture> waits;
  /// Only with `CaptureOptions::heap`.
  std::optional<HeapReader> heap;
  std::optional<Drain> drain;
  std::thread worker;

  ByteBuffer kernel_code(const perf_event_attr& attr) const {
    ByteBuffer code;
    if (samples_kernel(events.specs())) synthesize_kernel(attr, "/proc", kernel::loaded_bpf_functions(), code);
    return code;
  }

  void add_existing_processes() {
    const perf_event_attr& attr = opened.all().back().attr;
    const kernel::Proc proc;
    ByteBuffer existing;
    const std::vector<Pid> attached = proc.with_children_since(events.attached_processes(), processes_before_opening);
    for (const Pid pid : events.watches_whole_system() ? proc.processes() : attached) {
      synthesize_process(attr, proc, pid, existing);
      pipeline->add_existing(std::exchange(existing, {}));
      if (command_lines) command_lines->read_running(pid);
    }
  }

  std::vector<const bpf::RuntimeMap*> runtime_maps() {
    std::vector<const bpf::RuntimeMap*> maps;
    if (const BpfSampling* sampling = events.bpf()) maps.push_back(&sampling->runtimes());
    if (const BpfWaits* tracing = events.bpf_waits()) maps.push_back(&tracing->tracer().runtimes());
    return maps;
  }

  void add_kernel_code() { pipeline->add_existing(kernel_code(opened.all().back().attr)); }

  void work(const OnTick& on_tick) {
    kernel::favour_this_thread(-10);
    while (std::optional<Round> round = queue.pop()) {
      const bool ends_batch = round->ends_batch;
      queue.give_back(pipeline->add_round(std::move(*round)));
      if (ends_batch && on_tick) on_tick(pipeline->stats());
    }
  }

  void stop_threads() {
    if (drain) drain->stop();
    if (worker.joinable()) worker.join();
  }
};

Capture::Capture(std::unique_ptr<State> state) : state_(std::move(state)) {}
Capture::Capture(Capture&&) noexcept = default;

Capture::~Capture() {
  if (state_) state_->stop_threads();
}

Result<Capture> Capture::open(CaptureOptions options, Pid command_pid) {
  const kernel::ScopedPriority priority;
  const SystemLimits limits = SystemLimits::current();
  auto state = std::make_unique<State>();
  if (options.target.attaches()) state->processes_before_opening = kernel::Proc().processes();
  SCORCH_ASSIGN(state->events, open_chosen_events(options, limits, command_pid, state->warnings));
  state->opened = state->events.table();
  state->delivered = delivered_events(state->opened, options.raw_stacks, limits);
  state->options = std::move(options);
  state->command_pid = command_pid;
  return Capture(std::move(state));
}

const records::EventTable& Capture::events() const {
  return state_->delivered;
}

const std::vector<kernel::EventSpec>& Capture::specs() const {
  return state_->events.specs();
}

uint32_t Capture::stack_size() const {
  return state_->events.stack_size();
}

Result<> Capture::bpf_use() const {
  if (state_->events.bpf() != nullptr) return {};
  return Failure(Error{.message = state_->events.bpf_obstacle()});
}

const RingAdvice& Capture::stack_advice() const {
  return state_->events.stack_advice();
}

const RingAdvice& Capture::loss_advice() const {
  return state_->events.loss_advice();
}

const std::vector<std::string>& Capture::warnings() const {
  return state_->warnings;
}

std::string Capture::describe() const {
  return describe_capture(state_->options, specs(), events(), bpf_use());
}

Result<> Capture::start(records::RecordSink& sink, store::BinaryStore& binaries, OnTick on_tick) {
  State& state = *state_;
  const kernel::ScopedPriority priority;
  Rings& rings = state.events.rings();
  const CaptureThreads threads =
      state.options.threads.value_or(threads_for(rings.samples.cpus().size(), usable_cpu_count()));
  PipelineSetup setup{.opened = state.opened,
                      .delivered = state.delivered,
                      .may_sample_twice = state.events.may_sample_twice(),
                      .window = &state.window,
                      .unwinding_threads = threads.unwinding};
  if (state.command_pid > 0) setup.entering_pid = state.command_pid;
  if (const BpfSampling* bpf = state.events.bpf()) note_bpf_roles(bpf->roles(), state.options.target, setup);
  if (state.options.runtimes && !state.options.raw_stacks && state.options.stacks == StackMode::dwarf) {
    state.runtimes = std::make_unique<RuntimeFrames>(state.runtime_maps());
    setup.runtimes = state.runtimes.get();
  }
  // Waits are watched across CPUs as their records are read, which takes one lane.
  const std::vector<SampleSource*>& lanes = state.lanes
                                                .emplace(rings.samples, state.options.wall ? 1 : threads.draining,
                                                         state.events.bpf(), state.runtimes.get(), state.opened)
                                                .sources();
  if (state.options.command_lines) {
    state.command_lines = std::make_unique<CommandLineReader>(state.opened, !rings.sideband);
  }
  DrainSources sources{.samples = {lanes.front()},
                       .further_lanes = {lanes.begin() + 1, lanes.end()},
                       .sideband = rings.sideband ? &*rings.sideband : nullptr,
                       .sideband_bytes = rings.sideband ? rings.sizes.sideband : rings.sizes.samples,
                       .rest = rings.pace.rest,
                       .command_lines = state.command_lines.get()};
  if (state.runtimes) sources.prompt_until = &state.runtimes->java().prompt_until();
  if (state.options.wall) {
    WaitCapture& waits = state.waits.emplace(state.options, state.opened, state.events.bpf_waits(), *lanes.front(),
                                             state.runtimes ? &state.runtimes->reader() : nullptr);
    setup.transforms.push_back(waits.make_transform(state.delivered, state.window, setup.entering_pid));
    sources.samples = waits.sources();
    sources.longest_pause = waits.longest_pause().value_or(sources.longest_pause);
  }
  if (state.options.heap) {
    const auto event =
        std::ranges::find(state.opened.all(), records::EventKind::allocated_bytes, &records::Event::kind);
    sources.samples.push_back(
        &state.heap.emplace(*state.options.heap, *event, state.runtimes ? &state.runtimes->reader() : nullptr));
    setup.transforms.push_back(
        std::make_unique<HeapTransform>(static_cast<EventId>(event - state.opened.all().begin())));
  }
  state.pipeline.emplace(std::move(setup), binaries, sink);
  SCORCH_TRY(state.drain.emplace(sources, state.opened, state.queue, state.options.batch_time)
                 .start(state.options.realtime_priority));

  // Mappings are watched before /proc is read, so that no change falls between the two.
  state.events.enable_sideband();
  state.add_existing_processes();
  // Listing the kernel's code can be slow, so the worker does it while sampling has already begun. With a single CPU
  // that would keep the target from running for the first part of the recording.
  const bool has_spare_cpu = usable_cpu_count() > 1;
  if (!has_spare_cpu) state.add_kernel_code();
  state.worker = std::thread([&state, has_spare_cpu, on_tick = std::move(on_tick)] {
    if (has_spare_cpu) state.add_kernel_code();
    state.work(on_tick);
  });
  state.events.enable_samples();
  const double seconds = std::min(state.options.target.duration_seconds, 1e9);
  state.window.open(kernel::event_time_now() + static_cast<Nanoseconds>(state.options.target.delay_seconds * 1e9),
                    static_cast<Nanoseconds>(seconds * 1e9));
  return state.waits ? state.waits->start(state.window) : Result<>();
}

void Capture::cut_waits() {
  state_->pipeline->flush_transforms();
}

void Capture::restate(records::RecordSink& other) const {
  const ByteBuffer kernel = state_->kernel_code(state_->delivered[EventId{}].attr);
  for (const records::RecordView record : records::RecordRange(kernel)) {
    other.add(record);
  }
  state_->pipeline->restate(other);
}

void Capture::renew(store::BinaryStore& binaries) {
  state_->pipeline->renew(binaries);
}

CaptureStats Capture::stop() {
  State& state = *state_;
  if (!state.pipeline) return {};
  state.window.close(kernel::event_time_now());
  const kernel::ScopedPriority priority;
  if (state.command_lines) state.command_lines->stop();
  if (state.waits) state.waits->stop(state.window);
  if (state.heap) state.heap->stop();
  state.events.disable();
  const Timestamp disabled_at = kernel::event_time_now();
  state.stop_threads();

  if (state.waits) state.pipeline->add_round({.records = state.waits->last_notices(state.window.end())});
  const OpenEvents::Totals totals = state.events.read_totals();
  state.pipeline->finish(disabled_at, totals.lost + state.lanes->lost_with_bpf());
  CaptureStats stats = state.pipeline->stats();
  stats.started_at = std::min(state.window.start(), state.window.end());
  stats.ended_at = state.window.end();
  if (state.waits) stats.unread_stacks = state.waits->refusals();
  if (state.heap) stats.heap = state.heap->totals();
  const Rings& rings = state.events.rings();
  stats.damaged_records = rings.samples.damaged_records() + (rings.sideband ? rings.sideband->damaged_records() : 0);
  if (state.drain) stats.wakeups = state.drain->wakeups();
  if (totals.lost_sideband) stats.lost_sideband = *totals.lost_sideband;
  stats.longest_read_gap = state.drain ? state.drain->longest_gap() : 0;
  for (const EventId event : stats.events.ids()) {
    stats.events[event].count = totals.counts[raw(event)];
  }
  stats.most_target_cpu_time = totals.cpu_time;
  if (totals.cpu_time && !state.events.may_sample_twice()) {
    stats.target_cpu_time = part_inside_window(*totals.cpu_time, with_all_parts(stats, state.delivered, EventId{}));
  }
  // Events on whole CPUs outlast such an exec, and lost mappings would look like one.
  const bool loss_is_unclear = !rings.sideband && !totals.lost_sideband && stats.lost_in_kernel != 0;
  if (totals.cpu_time && stats.lost_sideband == 0 && !loss_is_unclear) {
    const std::set<std::string>& programs = state.pipeline->unsampled_execs().programs();
    stats.unsampled_programs.assign(programs.begin(), programs.end());
  }
  state.drain.reset();
  state.pipeline.reset();
  return stats;
}

}  // namespace scorch::capture
