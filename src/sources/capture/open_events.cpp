#include "sources/capture/open_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <iterator>
#include <tuple>

#include "base/text.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/open_event.h"
#include "perf/records/sample.h"
#include "sources/capture/bpf_loading.h"
#include "sources/capture/target_mark.h"
#include "sources/capture/wait_plan.h"

namespace scorch::capture {

using kernel::Placement;

/// The steps of `OpenEvents::open`, and what they need to remember.
class OpenEvents::Opener {
 public:
  Opener(const CaptureOptions& options, const SystemLimits& limits, Pid command_pid)
      : options_(options), limits_(limits), command_pid_(command_pid) {}

  Result<OpenEvents> open() {
    plan_events();
    SCORCH_TRY(loading_.start(events_.specs_, options_));
    SCORCH_TRY(create_rings());
    SCORCH_TRY(follow_waits_with_bpf());
    events_.bpf_obstacle_ = loading_.obstacle();
    SCORCH_TRY(open_new_places());
    if (!events_.attached_.empty()) SCORCH_TRY(open_late_threads());

    for (size_t event = 0; event < settled_.size(); ++event) {
      if (!settled_[event]) {
        return fail("cannot open {}: its target has exited, or none of the chosen CPUs has its PMU.",
                    events_.specs_[event].name);
      }
    }
    return std::move(events_);
  }

  bool has_loaded_bpf() const { return loading_.is_in_use(); }

 private:
  /// Events [first, end), which open together at each place of their target.
  struct Group {
    size_t first;
    size_t end;
    const kernel::Target* target;
    std::set<std::pair<Pid, int>> threads_done;
    bool done = false;
  };

  void plan_events() {
    std::vector<kernel::EventSpec>& specs = events_.specs_;
    for (const EventRequest& request : options_.events) {
      const bool follows = request.spec.follows_leader && !groups_.empty();
      const kernel::EventSpec* leader = follows ? &specs[groups_.back().first] : nullptr;
      specs.push_back(sampling_spec(request, leader, options_, limits_));
      events_.kinds_.push_back(request.kind);
      if (!follows) groups_.push_back({specs.size() - 1, 0, request.target ? &*request.target : &options_.target});
      groups_.back().end = specs.size();
    }
    settled_.assign(specs.size(), false);
    events_.first_follows_threads_ = !groups_.front().target->system_wide();

    // Mappings are watched on all CPUs and in all cgroups: a process may have mapped its code before it came to the
    // sampled ones.
    events_.sideband_target_.all_cpus =
        std::ranges::any_of(groups_, [](const Group& group) { return group.target->system_wide(); });
    // perf finds the unwind tables for raw stacks through the mappings that hold them, which are not code.
    events_.sideband_spec_ =
        sideband_spec(options_.raw_stacks || std::ranges::any_of(specs, [](const kernel::EventSpec& spec) {
                        return (spec.attr.sample_type & PERF_SAMPLE_ADDR) != 0;
                      }));
    perf_event_attr& sideband = events_.sideband_spec_.attr;
    if (limits_.build_ids_leak) sideband.build_id = 0;
    sideband.inherit = !events_.watches_whole_system();
    sideband.inherit_thread =
        sideband.inherit && std::ranges::none_of(groups_, [](const Group& group) { return group.target->inherit; });
  }

  std::vector<int> sampled_cpus(const std::vector<int>& online) const {
    std::set<int> chosen;
    for (const Group& group : groups_) {
      if (group.target->cpus.empty()) return online;
      chosen.insert(group.target->cpus.begin(), group.target->cpus.end());
    }
    std::vector<int> cpus;
    std::ranges::set_intersection(online, chosen, std::back_inserter(cpus));
    return cpus.empty() ? online : cpus;
  }

  Result<> create_rings() {
    const std::vector<int> online = kernel::online_cpus();
    const std::vector<int> sampled = sampled_cpus(online);
    const auto copies_stack = [](const kernel::EventSpec& spec) { return spec.attr.sample_stack_user != 0; };
    const bool is_explicit = options_.ring_bytes != 0;
    const RingRequest request{
        .bytes = is_explicit ? options_.ring_bytes : wanted_ring_bytes(events_.specs_, sampled.size()),
        .is_explicit = is_explicit,
        .copies_stacks = std::ranges::any_of(events_.specs_, copies_stack),
        .sampled_cpus = sampled.size()};

    Error refusal;
    for (const RingSizes& sizes : ring_choices(request, limits_)) {
      // BPF writes little for most samples, and much of a ring at once for a few.
      const ReadingPace pace = loading_.expects_copies(sizes.samples)
                                   ? ReadingPace{.wake_bytes = sizes.samples / 8}
                                   : reading_pace(sizes.samples, fitted_to_ring(sizes.samples));
      Result<Rings> rings = Rings::create(online, sampled, sizes, pace);
      if (rings) {
        SCORCH_ASSIGN(events_.bpf_, loading_.finish(events_.specs_, *rings));
        return accept_rings(std::move(*rings), fitted_to_ring(sizes.samples), request);
      }
      refusal = rings.error();
      if (refusal.system_code != EPERM && refusal.system_code != ENOMEM) break;
    }
    return Failure(refusal.system_code == EACCES ? strictest_denial().value_or(refusal) : refusal);
  }

  /// The events with the stack size and the rate that suit such a ring, wherever the user did not choose those.
  std::vector<kernel::EventSpec> fitted_to_ring(size_t ring_bytes) const {
    std::vector<kernel::EventSpec> specs = events_.specs_;
    for (kernel::EventSpec& spec : specs) {
      if (spec.attr.sample_stack_user == 0) continue;
      spec.attr.sample_stack_user = options_.stack_size != 0 ? options_.stack_size : stack_size_for_ring(ring_bytes);
    }
    if (options_.frequency != 0) return specs;
    const uint64_t frequency = default_frequency_for_ring(ring_bytes, specs);
    for (size_t event = 0; event < specs.size(); ++event) {
      const EventRequest& request = options_.events[event];
      perf_event_attr& attr = specs[event].attr;
      const bool has_default_rate = attr.freq && request.frequency == 0 && request.spec.attr.sample_period == 0;
      if (has_default_rate) attr.sample_freq = std::min<uint64_t>(attr.sample_freq, frequency);
    }
    return specs;
  }

  Result<> accept_rings(Rings rings, std::vector<kernel::EventSpec> specs, const RingRequest& request) {
    std::optional<uint64_t> lowered_frequency;
    for (size_t event = 0; event < specs.size(); ++event) {
      const perf_event_attr& attr = specs[event].attr;
      events_.stack_size_ = std::max(events_.stack_size_, attr.sample_stack_user);
      if (attr.sample_freq != events_.specs_[event].attr.sample_freq) lowered_frequency = attr.sample_freq;
    }
    events_.specs_ = std::move(specs);
    events_.rings_ = std::move(rings);
    const RingSizes& sizes = events_.rings_.sizes;
    if (sizes.is_shared()) events_.sideband_spec_.attr.read_format = PERF_FORMAT_LOST;

    const size_t ring_bytes = sizes.samples;
    const bool was_refused = request.is_explicit && ring_bytes < request.bytes;
    events_.stack_advice_ = advise_on_rings(sizes, ring_for_largest_stacks, request, limits_);
    events_.loss_advice_ = advise_on_rings(sizes, std::max(2 * ring_bytes, request.bytes), request, limits_);
    const bool is_small = ring_bytes < ring_for_largest_stacks && request.copies_stacks;
    const std::string fix = (is_small && !was_refused ? events_.stack_advice_ : events_.loss_advice_).sentence();
    const uint32_t stack_size = events_.stack_size_;
    if (ring_bytes < 2 * size_t{stack_size}) {
      return fail("a ring of {} cannot hold stacks of {}. {}", human_size(ring_bytes), human_size(stack_size), fix);
    }

    if (events_.bpf_) events_.stack_size_ = std::max(stack_size, events_.bpf_->largest_copy());

    std::vector<std::string> costs;
    if (options_.stack_size == 0 && stack_size != 0 && stack_size < largest_stack_size) {
      costs.push_back(fmt::format("stacks deeper than {} are cut", human_size(stack_size)));
    }
    if (lowered_frequency) costs.push_back(fmt::format("the rate is only {} Hz", *lowered_frequency));
    if (!costs.empty()) {
      warn(fmt::format("with rings of {}, {}. {}", human_size(ring_bytes), fmt::join(costs, " and "), fix));
    } else if (was_refused) {
      warn(fmt::format("the rings hold only {}. {}", human_size(ring_bytes), fix));
    }
    return {};
  }

  /// Where the kernel denies even the rings, the fix must also be enough for the events that were asked for.
  std::optional<Error> strictest_denial() const {
    std::optional<Error> denial;
    int lowest_level = INT_MAX;
    for (const Group& group : groups_) {
      const auto placements = place(*group.target);
      if (!placements) return placements.error();
      if (placements->empty()) continue;
      for (size_t event = group.first; event < group.end; ++event) {
        kernel::EventSpec spec = events_.specs_[event];
        kernel::weaken(spec, EACCES);
        const int level = kernel::highest_paranoid_level(spec, placements->front());
        if (level >= lowest_level) continue;
        lowest_level = level;
        spec.name = events_.specs_[event].name;
        if (const auto file = kernel::open_event(spec, placements->front()); !file) denial = file.error();
      }
    }
    return denial;
  }

  /// The program's outputs take the places of the last two events. See wait_plan.h.
  Result<> follow_waits_with_bpf() {
    SCORCH_ASSIGN(std::optional<bpf::WaitTracer> tracer, loading_.take_wait_tracer());
    if (!tracer) return {};
    std::vector<BpfWaits::Output> outputs;
    SCORCH_ASSIGN(events_.bpf_waits_, BpfWaits::create(std::move(*tracer), options_, limits_, events_.rings_, outputs));
    for (BpfWaits::Output& output : outputs) {
      const size_t event = events_.specs_.size() - (output.sort == SCORCH_OUTPUT_WHOLE_STACK ? 2 : 1);
      events_.specs_[event] = wait_output_spec(output.sort, options_, limits_);
      events_.sampling_.push_back(describe(std::move(output.file), event, events_.specs_[event].attr));
      settled_[event] = true;
    }
    groups_.resize(groups_.size() - 2);
    return {};
  }

  /// Opens whatever is not open yet.
  Result<> open_new_places() {
    for (Group& group : groups_) {
      if (events_.bpf_role(group.first).samples_whole_cpus) {
        SCORCH_TRY(open_on_whole_cpus(group));
        continue;
      }
      if (group.done) continue;
      group.done = !group.target->attaches();
      SCORCH_ASSIGN(const auto placements, place(*group.target));
      for (const Placement& placement : placements) {
        if (placement.tid > 0 && !group.threads_done.emplace(placement.tid, placement.cpu).second) continue;
        SCORCH_TRY(open_group(group, placement));
        if (group.target->attaches()) events_.attached_.insert(placement.pid);
      }
    }
    if (events_.bpf_waits_ && events_.bpf_waits_->mark() != 0) {
      SCORCH_TRY(open_marks(events_.bpf_waits_->mark(), options_.target, events_.specs_.size() - 1));
    }
    if (events_.watches_whole_system()) return open_sideband(events_.sideband_target_);

    if (std::ranges::any_of(groups_, [](const Group& group) { return group.target->is_command(); })) {
      SCORCH_TRY(open_sideband({}));
    }
    // Every thread of a process can change the mappings that the chosen ones run in.
    for (const Pid pid : events_.attached_) {
      SCORCH_TRY(open_sideband({.pids = {pid}}));
    }
    return {};
  }

  Result<> open_marks(uint64_t mark, const kernel::Target& target, size_t event) {
    SCORCH_ASSIGN(const auto threads, place(target, kernel::ThreadPlacement::any_cpu));
    const kernel::EventSpec spec = mark_spec(mark, target);
    for (const Placement& placement : threads) {
      if (!marks_done_.emplace(mark, placement.tid, placement.cpu).second) continue;
      auto file = kernel::open_event(spec, placement);
      if (!file && file.error().system_code == ESRCH) continue;
      if (!file) return Failure(file.error());
      events_.marks_.push_back(describe(std::move(*file), event, spec.attr));
      if (target.attaches()) events_.attached_.insert(placement.pid);
    }
    return {};
  }

  Result<> open_on_whole_cpus(Group& group) {
    const kernel::Target& target = *group.target;
    SCORCH_TRY(open_marks(events_.bpf_->mark(), target, group.first));
    if (events_.marks_.empty() || std::exchange(group.done, true)) return {};

    SCORCH_ASSIGN(const auto cpus, place({.all_cpus = true, .cpus = target.cpus}));
    for (const Placement& placement : cpus) {
      SCORCH_TRY(open_group(group, placement));
    }
    return {};
  }

  /// Opens events for threads that started after their process was listed but before their parent's events were open.
  /// They inherited none.
  Result<> open_late_threads() {
    constexpr int most_passes = 4;
    for (int pass = 0; pass < most_passes; ++pass) {
      const size_t before = events_.sampling_.size() + events_.marks_.size();
      SCORCH_TRY(open_new_places());
      if (events_.sampling_.size() + events_.marks_.size() == before) break;
      events_.may_sample_twice_ = true;
    }
    return {};
  }

  /// Once we have attached to something, a target that goes away is no error.
  Result<std::vector<Placement>> place(const kernel::Target& target,
                                       kernel::ThreadPlacement threads = kernel::ThreadPlacement::each_cpu) const {
    auto placements = kernel::place_target(target, command_pid_, threads);
    const auto is_attached = [&](Pid pid) { return events_.attached_.contains(pid); };
    if (!placements && target.attaches() && !events_.attached_.empty() &&
        std::ranges::all_of(target.pids, is_attached)) {
      return std::vector<Placement>();
    }
    return placements;
  }

  Result<> open_group(const Group& group, const Placement& placement) {
    int leader = -1;
    for (size_t event = group.first; event < group.end; ++event) {
      kernel::EventSpec& spec = events_.specs_[event];
      if (!kernel::opens_at(spec, placement)) continue;
      if (event != group.first && leader < 0) break;

      auto file =
          settled_[event] ? kernel::open_event(spec, placement, leader) : settle(group, event, placement, leader);
      if (!file && file.error().system_code == ESRCH) break;
      if (!file) return Failure(file.error());
      SCORCH_TRY(events_.rings_.samples.receive_from(file->get(), placement.cpu));
      if (events_.bpf_) SCORCH_TRY(events_.bpf_->attach(event, file->get(), placement.cpu));
      if (event == group.first) leader = file->get();
      events_.sampling_.push_back(describe(std::move(*file), event, spec.attr));
    }
    return {};
  }

  /// The first descriptor of an event finds out what the kernel allows.
  Result<FileDescriptor> settle(const Group& group, size_t event, const Placement& placement, int leader) {
    kernel::EventSpec& spec = events_.specs_[event];
    const perf_event_attr& leader_attr = events_.specs_[group.first].attr;
    spec.attr.inherit = leader_attr.inherit;
    spec.attr.read_format &= leader_attr.read_format;

    const perf_event_attr wanted = spec.attr;
    SCORCH_ASSIGN(FileDescriptor file, kernel::open_event_adapting(spec, placement, leader));
    settled_[event] = true;
    if (wanted.inherit && !spec.attr.inherit) {
      warn(fmt::format("{} does not follow new threads and children: that takes Linux 6.12, or -a.", spec.name));
    }
    const bool happens_in_kernel =
        wanted.type == PERF_TYPE_SOFTWARE &&
        (wanted.config == PERF_COUNT_SW_CONTEXT_SWITCHES || wanted.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    if (happens_in_kernel && spec.attr.exclude_kernel) {
      warn(fmt::format("{} will have no samples, since it happens in the kernel. Run with sudo.", spec.name));
    }
    return file;
  }

  Result<> open_sideband(const kernel::Target& target) {
    SCORCH_ASSIGN(const auto placements, place(target));
    kernel::EventSpec& spec = events_.sideband_spec_;
    spec.attr.enable_on_exec = target.is_command();
    for (const Placement& placement : placements) {
      if (!sideband_done_.emplace(placement.tid, placement.cpu).second) continue;
      auto file = kernel::open_event_adapting(spec, placement);
      if (!file && file.error().system_code == ESRCH) continue;
      if (!file) return Failure(file.error());
      SCORCH_TRY(events_.rings_.for_sideband().receive_from(file->get(), placement.cpu));
      events_.sideband_.push_back(describe(std::move(*file), events_.specs_.size(), spec.attr));
    }
    return {};
  }

  static Descriptor describe(FileDescriptor file, size_t event, const perf_event_attr& attr) {
    const uint64_t id = kernel::event_id(file.get());
    return {std::move(file), event, id, attr.disabled && !attr.enable_on_exec};
  }

  void warn(std::string message) { events_.warnings_.push_back(std::move(message)); }

  const CaptureOptions& options_;
  const SystemLimits& limits_;
  Pid command_pid_;
  OpenEvents events_;
  std::vector<Group> groups_;
  std::vector<bool> settled_;
  std::set<std::pair<Pid, int>> sideband_done_;
  std::set<std::tuple<uint64_t, Pid, int>> marks_done_;
  BpfLoading loading_;
};

Result<OpenEvents> OpenEvents::open(const CaptureOptions& options, const SystemLimits& limits, Pid command_pid) {
  std::string obstacle;
  {
    Opener opener(options, limits, command_pid);
    Result<OpenEvents> events = opener.open();
    if (events || !opener.has_loaded_bpf() || options.bpf == BpfUse::always) return events;
    obstacle = events.error().message;
  }
  // A PMU or a security module may refuse the program, or the events on whole CPUs, and still allow the rest.
  CaptureOptions plain = options;
  plain.bpf = BpfUse::never;
  SCORCH_ASSIGN(OpenEvents events, Opener(plain, limits, command_pid).open());
  events.bpf_obstacle_ = obstacle;
  return events;
}

records::EventTable OpenEvents::table() const {
  std::vector<records::Event> events;
  events.reserve(specs_.size() + 1);
  for (size_t index = 0; index < specs_.size(); ++index) {
    events.push_back(opened_event(specs_[index], kinds_[index]));
  }
  kernel::note_core_parts(specs_, events);
  events.push_back({.attr = sideband_spec_.attr, .name = sideband_spec_.name});
  for (const auto* descriptors : {&sampling_, &sideband_}) {
    for (const Descriptor& descriptor : *descriptors) {
      events[descriptor.event].ids.push_back(descriptor.id);
    }
  }
  return records::EventTable(std::move(events));
}

void OpenEvents::enable(const std::vector<Descriptor>& descriptors) {
  for (const Descriptor& descriptor : descriptors) {
    if (descriptor.waits_for_enable) kernel::enable_event(descriptor.file.get());
  }
}

/// The marks start last and stop first, so that all the time which they count was sampled.
void OpenEvents::enable_samples() const {
  enable(sampling_);
  enable(marks_);
}

void OpenEvents::disable() const {
  for (const auto* descriptors : {&marks_, &sampling_}) {
    for (const Descriptor& descriptor : *descriptors) {
      kernel::disable_event(descriptor.file.get());
    }
  }
}

OpenEvents::Totals OpenEvents::read_totals() const {
  Totals totals{.counts = std::vector<uint64_t>(specs_.size())};
  Nanoseconds cpu_time = 0;
  const std::vector<size_t> first_parts = kernel::first_parts(specs_);
  // Room for the largest group, with a value, an id and a lost count per member.
  ByteBuffer buffer((3 * specs_.size() + 3) * sizeof(uint64_t));
  const auto read_values = [&](const Descriptor& descriptor, uint64_t format) {
    return records::ReadValues(format, Bytes(buffer).first(read_some(descriptor.file.get(), buffer).value_or(0)));
  };
  for (const Descriptor& descriptor : sampling_) {
    const BpfRole role = bpf_role(descriptor.event);
    // What such an event counted is mostly not the target's.
    if (role.samples_whole_cpus) continue;
    const records::ReadValues values = read_values(descriptor, specs_[descriptor.event].attr.read_format);
    for (size_t index = 0; index < values.size(); ++index) {
      if (values[index].id != descriptor.id) continue;
      if (!role.uses_program()) totals.lost += values[index].lost;
      totals.counts[descriptor.event] += values[index].value;
    }
    if (first_parts[descriptor.event] == 0) cpu_time += values.time_running().value_or(0);
  }
  for (const Descriptor& mark : marks_) {
    if (mark.event == 0) cpu_time += read_values(mark, PERF_FORMAT_TOTAL_TIME_RUNNING).time_running().value_or(0);
  }
  if (first_follows_threads_) totals.cpu_time = cpu_time;

  if ((sideband_spec_.attr.read_format & PERF_FORMAT_LOST) == 0) return totals;
  totals.lost_sideband = 0;
  for (const Descriptor& descriptor : sideband_) {
    const records::ReadValues values = read_values(descriptor, sideband_spec_.attr.read_format);
    if (values.size() != 0) *totals.lost_sideband += values[0].lost;
  }
  return totals;
}

}  // namespace scorch::capture
