// `OpenEvents::open`: which descriptors a capture needs on which threads and CPUs, and opening them.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <iterator>
#include <tuple>

#include "perf/kernel/cpus.h"
#include "perf/kernel/open_event.h"
#include "sources/capture/bpf_loading.h"
#include "sources/capture/open_events.h"
#include "sources/capture/ring_chooser.h"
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
    const RingChooser chooser(options_, limits_, events_.specs_, online, sampled_cpus(online));
    Result<Rings> rings = chooser.create(loading_);
    if (!rings && rings.error().system_code == EACCES) return Failure(strictest_denial().value_or(rings.error()));
    SCORCH_ASSIGN(events_.rings_, std::move(rings));
    const RingSizes& sizes = events_.rings_.sizes;
    if (sizes.is_shared()) events_.sideband_spec_.attr.read_format = PERF_FORMAT_LOST;

    SCORCH_ASSIGN(events_.bpf_, loading_.finish(events_.specs_, events_.rings_));
    SCORCH_ASSIGN(RingFit fit, chooser.fit_events(sizes));
    events_.specs_ = std::move(fit.specs);
    events_.stack_size_ = std::max(fit.stack_size, events_.bpf_ ? events_.bpf_->largest_copy() : 0);
    events_.stack_advice_ = fit.stack_advice;
    events_.loss_advice_ = fit.loss_advice;
    if (!fit.warning.empty()) warn(std::move(fit.warning));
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

}  // namespace scorch::capture
