#include "sources/capture/capture.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "code/unwind/call_chain.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_clock.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/open_event.h"
#include "perf/kernel/priority.h"
#include "sources/capture/drain.h"
#include "sources/capture/heap_reader.h"
#include "sources/capture/heap_transform.h"
#include "sources/capture/kernel_code.h"
#include "sources/capture/open_events.h"
#include "sources/capture/part_totals.h"
#include "sources/capture/pipeline.h"
#include "sources/capture/synthesis.h"
#include "sources/capture/wait_capture.h"
#include "sources/capture/wait_plan.h"

namespace scorch::capture {
namespace {

Result<OpenEvents> open_as_requested(CaptureOptions options, const SystemLimits& limits, Pid command_pid) {
  if (options.switch_events) {
    // On a hybrid processor, each CPU has only one of the first event's parts.
    std::vector<kernel::EventSpec> specs(options.events.size());
    std::ranges::transform(options.events, specs.begin(), &EventRequest::spec);
    for (size_t event = 0; const size_t first_part : kernel::first_parts(specs)) {
      options.events[event++].spec.attr.context_switch = first_part == 0;
    }
  }
  if (options.heap) options.events.push_back(allocation_request());
  if (options.wall) std::ranges::copy(wait_requests(limits), std::back_inserter(options.events));
  return OpenEvents::open(options, limits, command_pid);
}

Result<OpenEvents> open_named(std::string_view name, CaptureOptions options, const SystemLimits& limits,
                              Pid command_pid) {
  SCORCH_ASSIGN(auto specs, kernel::parse_events(name));
  kernel::drop_unchosen_core_kinds(specs, options.target.cpus);
  for (const kernel::EventSpec& spec : specs) {
    options.events.push_back({.spec = spec});
  }
  return open_as_requested(std::move(options), limits, command_pid);
}

Result<OpenEvents> open_default_event(const CaptureOptions& options, const SystemLimits& limits, Pid command_pid) {
  const bool needs_hardware = options.branch_filter != 0 || options.stacks == StackMode::lbr;
  // Setting up the rings is most of the cost of starting, so it is not spent on an attempt that is sure to fail.
  if (needs_hardware || kernel::has_hardware_counters()) {
    Result<OpenEvents> cycles = open_named("cycles", options, limits, command_pid);
    if (cycles || needs_hardware || !kernel::is_unsupported(cycles.error())) return cycles;
  }
  return open_named("cpu-clock", options, limits, command_pid);
}

/// Returns whether there were any.
bool replace_cycles_with_clock(std::vector<EventRequest>& events) {
  const auto counts_cycles = [](const EventRequest& request) {
    return request.spec.attr.type == PERF_TYPE_HARDWARE && request.spec.attr.config == PERF_COUNT_HW_CPU_CYCLES;
  };
  if (std::ranges::none_of(events, counts_cycles) || kernel::has_hardware_counters()) return false;
  for (EventRequest& request : events) {
    if (!counts_cycles(request)) continue;
    perf_event_attr& attr = request.spec.attr;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_CPU_CLOCK;
    attr.precise_ip = 0;
    request.spec.highest_precision = false;
    request.spec.name = "cpu-clock";
    if (attr.exclude_kernel != attr.exclude_user) request.spec.name += attr.exclude_kernel ? ":u" : ":k";
  }
  return true;
}

std::string describe_rate(const records::Event& event) {
  const perf_event_attr& attr = event.attr;
  if (records::is_made_of_calls(event.kind()) || attr.sample_period == 0) return event.name;
  if (attr.freq) return fmt::format("{} at {} Hz", event.name, attr.sample_freq);
  if (attr.sample_period == 1) return "every " + event.name;
  return fmt::format("{} every {}", event.name, with_separators(attr.sample_period));
}

std::string_view describe_stacks(const perf_event_attr& attr, bool raw_stacks) {
  if (unwind::has_raw_stacks(attr)) return raw_stacks ? "raw stacks" : "DWARF stacks";
  if ((attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) return "LBR stacks";
  return (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 ? "frame-pointer stacks" : "no stacks";
}

std::string describe_bpf(const Result<>& use, const perf_event_attr& attr, BpfUse wanted) {
  if (use) return attr.sample_stack_user != 0 ? "with BPF (but the kernel copies the stacks)" : "with BPF";
  if (wanted == BpfUse::never) return "without BPF";
  return fmt::format("without BPF ({})", use.error().message.empty() ? "not needed" : use.error().message);
}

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
  /// Only with BPF.
  std::unique_ptr<PieceJoiner> joiner;
  std::unique_ptr<CommandLineReader> command_lines;
  /// Only with `CaptureOptions::wall`.
  std::optional<WaitCapture> waits;
  /// Only with `CaptureOptions::heap`.
  std::optional<HeapReader> heap;
  std::optional<Drain> drain;
  std::thread worker;

  bool samples_kernel() const {
    return std::ranges::any_of(events.specs(), [](const kernel::EventSpec& spec) { return !spec.attr.exclude_kernel; });
  }

  ByteBuffer kernel_code(const perf_event_attr& attr) const {
    ByteBuffer code;
    if (samples_kernel()) synthesize_kernel(attr, "/proc", kernel::loaded_bpf_functions(), code);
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

  /// Once sampling and reading have stopped.
  uint64_t lost_with_bpf() const {
    if (!joiner) return 0;
    const uint64_t taken = events.bpf()->samples_taken();
    return taken - std::min(taken, joiner->samples_seen());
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
  const bool fell_back = options.falls_back_to_clock && replace_cycles_with_clock(options.events);
  SCORCH_ASSIGN(state->events, options.events.empty() ? open_default_event(options, limits, command_pid)
                                                      : open_as_requested(options, limits, command_pid));
  state->opened = state->events.table();
  state->delivered = delivered_events(state->opened, options.raw_stacks, limits);
  state->warnings = state->events.warnings();
  if (fell_back) {
    state->warnings.emplace_back(
        "this machine has no hardware counters, so cpu-clock takes the place of cycles. It counts nanoseconds.");
  }
  const auto is_too_high = [&](uint64_t frequency) {
    return frequency != highest_frequency && frequency > limits.max_frequency;
  };
  if (is_too_high(options.frequency) || std::ranges::any_of(options.events, is_too_high, &EventRequest::frequency)) {
    state->warnings.push_back(
        fmt::format("the kernel allows only {} Hz. Raise kernel.perf_event_max_sample_rate.", limits.max_frequency));
  }
  if (options.wall && state->events.bpf_waits() == nullptr) {
    std::ranges::move(limits_of_waits(options, limits, state->events.bpf_obstacle()),
                      std::back_inserter(state->warnings));
  }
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
  constexpr size_t most_named = 6;
  std::vector<std::string> parts;
  for (const records::Event& event : std::span(events().all()).first(std::min(most_named, specs().size()))) {
    parts.push_back(describe_rate(event));
  }
  if (specs().size() > most_named) parts.back() += fmt::format(" and {} more", specs().size() - most_named);
  const kernel::EventSpec& first = specs().front();
  if (state_->options.events.empty() && first.attr.type == PERF_TYPE_SOFTWARE) {
    parts.front() += " (no hardware counters here)";
  }
  if (!state_->samples_kernel() && !first.levels_given) parts.emplace_back("user only (sudo adds the kernel)");
  if (!first.attr.exclude_kernel && !first.attr.exclude_user) parts.emplace_back("kernel and user");
  parts.emplace_back(describe_stacks(first.attr, state_->options.raw_stacks));
  parts.push_back(describe_bpf(bpf_use(), first.attr, state_->options.bpf));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Result<> Capture::start(records::RecordSink& sink, store::BinaryStore& binaries, OnTick on_tick) {
  State& state = *state_;
  const kernel::ScopedPriority priority;
  PipelineSetup setup{.opened = state.opened,
                      .delivered = state.delivered,
                      .may_sample_twice = state.events.may_sample_twice(),
                      .window = &state.window};
  if (state.command_pid > 0) setup.entering_pid = state.command_pid;
  Rings& rings = state.events.rings();
  SampleSource* samples = &rings.samples;
  if (const BpfSampling* bpf = state.events.bpf()) {
    note_bpf_roles(bpf->roles(), state.options.target, setup);
    state.joiner = bpf->joiner_for(rings.samples);
    samples = state.joiner.get();
  }
  if (state.options.runtimes && !state.options.raw_stacks && state.options.stacks == StackMode::dwarf) {
    state.runtimes = std::make_unique<RuntimeFrames>(state.runtime_maps());
    setup.runtimes = state.runtimes.get();
    samples = &state.runtimes->watch(*samples, state.opened);
  }
  if (state.options.command_lines) {
    state.command_lines = std::make_unique<CommandLineReader>(state.opened, !rings.sideband);
  }
  DrainSources sources{.samples = {samples},
                       .sideband = rings.sideband ? &*rings.sideband : nullptr,
                       .sideband_bytes = rings.sideband ? rings.sizes.sideband : rings.sizes.samples,
                       .rest = rings.pace.rest,
                       .command_lines = state.command_lines.get()};
  if (state.runtimes) sources.prompt_until = &state.runtimes->java().prompt_until();
  if (state.options.wall) {
    WaitCapture& waits = state.waits.emplace(state.options, state.opened, state.events.bpf_waits(), *samples,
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
  state.pipeline->finish(disabled_at, totals.lost + state.lost_with_bpf());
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
