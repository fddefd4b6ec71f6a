#include "sources/recorder/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "perf/kernel/priority.h"
#include "perf/records/core_part.h"
#include "perf/records/wait.h"
#include "sources/capture/part_totals.h"

namespace scorch::recorder {
namespace {

using capture::CaptureStats;

/// A sleeping program still gets a sample or two while it starts.
constexpr uint64_t few_samples = 10;
/// In a shorter run, starting and exiting can take most of the time.
constexpr Nanoseconds least_judged_time = 150'000'000;
constexpr Nanoseconds least_children_time = 30'000'000;
/// The rings are read eight times a second.
constexpr Nanoseconds least_stall = 750'000'000;

std::string seconds_text(Nanoseconds time) {
  return fmt::format("{:.1f} s", static_cast<double>(time) / 1e9);
}

std::optional<std::string> explain_unsampled_programs(const CaptureStats& stats) {
  if (stats.unsampled_programs.empty()) return std::nullopt;
  return fmt::format(
      "{} could not be sampled: the kernel stops sampling at the exec of a program that is setuid, setgid or "
      "unreadable, or has file capabilities. As root, record the whole system (-a), or attach once it runs (-p).",
      fmt::join(stats.unsampled_programs, ", "));
}

std::optional<std::string> explain_unread_stacks(const CaptureStats& stats) {
  if (stats.unread_stacks == 0) return std::nullopt;
  return fmt::format(
      "{} long wait(s) have no stack, because the kernel would not let scorch read their threads. Run with sudo, or "
      "have scorch start the program: with kernel.yama.ptrace_scope at 1, a user may read only their own descendants.",
      with_separators(stats.unread_stacks));
}

std::optional<std::string> explain_idle_parent(const kernel::Target& target, const CaptureStats& stats,
                                               const TargetActivity& activity) {
  const Nanoseconds own_time = stats.most_target_cpu_time.value_or(0);
  if (activity.unsampled_children_time < std::max(least_children_time, 10 * own_time)) return std::nullopt;
  return fmt::format(
      "{} was nearly idle, but children that it had started earlier were busy. To sample them too, record with -p {} "
      "--with-children.",
      describe(target), fmt::join(target.pids, ","));
}

std::optional<std::string> explain_stalled_recorder(const CaptureStats& stats) {
  const bool did_harm =
      stats.lost_in_kernel > 0 || (stats.samples == 0 && 2 * stats.longest_read_gap > stats.elapsed());
  if (stats.longest_read_gap < least_stall || !did_harm) return std::nullopt;
  return fmt::format(
      "the recorder did not run for {}: it was stopped, or the machine was stalled or overloaded. Record again; "
      "under load, -r 1 gives it real-time priority{}.",
      seconds_text(stats.longest_read_gap), kernel::may_take_realtime() ? "" : ", which takes sudo");
}

std::optional<std::string> explain_idle_target(const kernel::Target& target, const records::EventTable& events,
                                               const CaptureStats& stats, const TargetActivity& activity) {
  // Such a recording shows for itself why the target did not run.
  if (std::ranges::any_of(events.all(), records::has_wait_notes)) return std::nullopt;
  // Allocations are all there, however little the target ran.
  if (std::ranges::count(events.all(), records::EventKind::allocated_bytes, &records::Event::kind) > 0)
    return std::nullopt;
  const Nanoseconds elapsed = stats.elapsed();
  if (!stats.most_target_cpu_time || elapsed < least_judged_time || *stats.most_target_cpu_time > elapsed / 20) {
    return std::nullopt;
  }
  const bool lacks_time_samples =
      stats.samples < few_samples && std::ranges::any_of(events.all(), records::follows_cpu_time);
  if (stats.samples != 0 && !lacks_time_samples) return std::nullopt;

  if (activity.was_stopped) {
    return "the target was stopped, by a signal or a debugger, so it hardly ran. Let it continue (kill -CONT), and "
           "record again.";
  }
  if (!target.cpus.empty()) {
    return fmt::format("the target hardly ran on CPU {}. Leave out -C to sample it on every CPU.",
                       fmt::join(target.cpus, ","));
  }
  if (activity.was_always_runnable || activity.run_queue_time > elapsed / 2) {
    return "the target was ready to run but got almost no CPU: the machine is overloaded, or its cgroup is throttled. "
           "'scorch top' shows what runs instead.";
  }
  if (!lacks_time_samples) return std::nullopt;
  return fmt::format(
      "the target was idle or blocked for nearly all of the {}. To see where it waits, record with --wall.{}",
      seconds_text(elapsed), target.inherit ? "" : " To sample the threads and children that it starts, leave out -i.");
}

std::optional<std::string> explain_silent_event(const records::Event& event, const capture::EventTotals& totals) {
  const perf_event_attr& attr = event.attr;
  const bool is_dummy = attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY;
  const bool takes_samples = attr.sample_period != 0 && !is_dummy && !records::has_waits(event.kind());
  if (totals.samples != 0 || !takes_samples) return std::nullopt;

  if (totals.count == 0 && !follows_cpu_time(event)) {
    return fmt::format(
        "{} never happened while recording{}. 'scorch stat -e' shows whether a workload causes an event.", event.name,
        attr.exclude_kernel ? ", outside the kernel" : "");
  }
  if (!attr.freq && totals.count != 0 && totals.count < attr.sample_period) {
    return fmt::format("{} counted only {}, and a sample is taken every {}. Lower -c.", event.name,
                       with_separators(totals.count), with_separators(attr.sample_period));
  }
  return std::nullopt;
}

std::optional<std::string> explain_missing_runtime_frames(const capture::RuntimeTotals& totals) {
  // A process runs for a moment before scorch has found its runtime, and now and then a sample falls inside a call.
  const uint64_t missing = totals.unread + totals.unmatched;
  if (missing < 2 * few_samples || missing < totals.stacks / 50) return std::nullopt;
  std::string_view cause =
      "they were taken before scorch had found the interpreter in a new process, or have over 2,048 frames, or "
      "their frames could not be read.";
  if (totals.has_too_much_code) {
    cause = "the recording has run out of room for new functions. Start a new one.";
  } else if (totals.was_refused) {
    cause =
        "the kernel would not let scorch read the process. Run with sudo, or have scorch start the program: with "
        "kernel.yama.ptrace_scope at 1, a user may read only their own descendants.";
  } else if (totals.unmatched > totals.unread) {
    cause =
        "without BPF those are read a moment after the sample, and no longer fitted it. To read them at the sample, "
        "run with sudo and let BPF copy the stacks. Stacks of over 2,048 frames stay native even then.";
  }
  return fmt::format("{} of {} stacks in {} code have only native frames: {}", with_separators(missing),
                     with_separators(totals.stacks), totals.name, cause);
}

void explain_missing_allocations(const records::EventTable& events, const CaptureStats& stats,
                                 std::vector<std::string>& advice) {
  const auto event = std::ranges::find(events.all(), records::EventKind::allocated_bytes, &records::Event::kind);
  if (event != events.all().end() && stats.events[static_cast<EventId>(event - events.all().begin())].samples == 0) {
    advice.emplace_back(
        "no allocation was sampled. The command allocated little, which --alloc=1K would show, or it ran programs that "
        "--alloc cannot see: static or Go programs, or ones whose LD_PRELOAD was replaced.");
  }
  if (stats.heap.lost_messages != 0) {
    advice.push_back(fmt::format(
        "{} sampled allocations and releases were lost while scorch did not run, so the heap's figures are wrong.",
        with_separators(stats.heap.lost_messages)));
  }
  if (stats.heap.unfollowed_blocks != 0) {
    advice.push_back(
        fmt::format("{} sampled blocks are missing from heap-peak and heap-live, because too many were in use at once. "
                    "Give --alloc a larger size.",
                    with_separators(stats.heap.unfollowed_blocks)));
  }
}

std::vector<std::string> explain_few_samples(const kernel::Target& target, const records::EventTable& events,
                                             const CaptureStats& stats, const TargetActivity& activity) {
  std::vector<std::string> advice;
  const auto add = [&](std::optional<std::string> sentence) {
    if (sentence) advice.push_back(std::move(*sentence));
  };
  if (target.delay_seconds > 0 && stats.elapsed() == 0) return {"the run ended before the delay was over. Lower -D."};
  add(explain_unsampled_programs(stats));
  add(explain_unread_stacks(stats));
  add(explain_idle_parent(target, stats, activity));
  add(explain_stalled_recorder(stats));
  // Each cause above also makes the target look idle, and each so far makes its events look silent.
  if (advice.empty()) add(explain_idle_target(target, events, stats, activity));
  if (!advice.empty() || stats.lost_samples() != 0) return advice;

  // A pattern such as syscalls:* names hundreds of events, most of which are expected to be silent.
  constexpr size_t most_events = 3;
  if (events.size() > most_events && stats.samples != 0) return advice;
  for (const EventId event : stats.events.ids()) {
    // A target may never meet some kind of core, so the first part speaks for them all.
    if (const auto first = records::stored_first_part(events[event].attr); first && *first != raw(event)) continue;
    if (advice.size() < most_events) add(explain_silent_event(events[event], with_all_parts(stats, events, event)));
  }
  return advice;
}

}  // namespace

std::vector<std::string> explain_missing_samples(const kernel::Target& target, const records::EventTable& events,
                                                 const CaptureStats& stats, const TargetActivity& activity) {
  std::vector<std::string> advice = explain_few_samples(target, events, stats, activity);
  explain_missing_allocations(events, stats, advice);
  std::ranges::copy(stats.runtimes.warnings, std::back_inserter(advice));
  if (auto sentence = explain_missing_runtime_frames(stats.runtimes)) advice.push_back(std::move(*sentence));
  return advice;
}

}  // namespace scorch::recorder
