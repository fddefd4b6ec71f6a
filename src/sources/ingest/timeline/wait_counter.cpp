#include "sources/ingest/timeline/wait_counter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/quantities.h"
#include "base/text.h"
#include "sources/ingest/timeline/count_charges.h"
#include "sources/ingest/timeline/critical_path.h"

namespace scorch::ingest {
namespace {

using TimeRange = profile::Filter::TimeRange;

/// Below this share, what is missing changes no conclusion.
constexpr double least_missing_share = 0.03;

/// In time order, and without overlaps.
std::vector<TimeRange> joined_ranges(std::vector<TimeRange> ranges) {
  if (ranges.empty()) return {TimeRange()};
  std::ranges::sort(ranges, {}, &TimeRange::first);
  std::vector<TimeRange> joined{ranges.front()};
  for (const TimeRange& range : ranges) {
    if (range.first > joined.back().last) joined.push_back(range);
    joined.back().last = std::max(joined.back().last, range.last);
  }
  return joined;
}

std::vector<Stretch> clipped(std::span<const Stretch> stretches, std::span<const TimeRange> ranges) {
  std::vector<Stretch> parts;
  for (const Stretch& stretch : stretches) {
    for (const TimeRange& range : ranges) {
      const Stretch part{stretch.life, std::max(stretch.start, range.first), std::min(stretch.end, range.last),
                         stretch.is_guessed};
      if (part.start < part.end) parts.push_back(part);
    }
  }
  return parts;
}

std::vector<Stretch> whole_lives(const Timeline& timeline) {
  std::vector<Stretch> stretches;
  for (const LifeId id : timeline.lives.ids()) {
    stretches.push_back({id, timeline.lives[id].start, timeline.lives[id].end()});
  }
  return stretches;
}

bool knows_wakers(const Timeline& timeline) {
  const auto has_waker = [](const Span& span) { return span.waker_kind != records::WakerKind::unknown; };
  return std::ranges::any_of(timeline.lives,
                             [&](const Life& life) { return std::ranges::any_of(life.spans, has_waker); });
}

/// Whether a blocked thread was seen to run again, in which case a recording of wake-ups would have one.
bool has_ended_wait(const Timeline& timeline) {
  return std::ranges::any_of(timeline.lives, [](const Life& life) {
    return life.spans.size() > 1 &&
           std::any_of(life.spans.begin(), life.spans.end() - 1, [](const Span& span) { return span.is_blocked; });
  });
}

std::string note_on_guesses(std::span<const Timestamp> guesses) {
  constexpr size_t most_listed = 3;
  std::vector<std::string> times;
  for (const Timestamp time : guesses.first(std::min(guesses.size(), most_listed))) {
    times.push_back(timestamp_text(time));
  }
  return fmt::format(
      "The critical path had to be guessed at {} wake-up{}, from the threads that ran or exited then: at {}{}. "
      "The key link marks the time that these guesses led to.",
      with_separators(guesses.size()), guesses.size() == 1 ? "" : "s", fmt::join(times, ", "),
      guesses.size() > most_listed ? " and later" : "");
}

std::vector<profile::History::PathStep> critical_steps(const Timeline& timeline, Pid last_thread,
                                                       std::span<const TimeRange> ranges) {
  std::vector<profile::History::PathStep> steps;
  const CriticalPath path = find_critical_path(timeline, last_thread, ranges.back().last).value_or(CriticalPath());
  for (const Stretch& stretch : clipped(path.stretches, ranges)) {
    const Life& life = timeline.lives[stretch.life];
    steps.push_back({life.pid, life.tid, stretch.start, stretch.end, stretch.is_guessed});
  }
  return steps;
}

/// The share of threads' lives that is in no state.
double missing_share(const Timeline& timeline) {
  double lived = 0;
  double known = 0;
  for (const Life& life : timeline.lives) {
    lived += static_cast<double>(life.end() - life.start);
    for (const Span& span : life.spans) {
      known += static_cast<double>(span.period + span.ran);
    }
  }
  // Each thread of a file that was cut off from a longer recording may still have had a debt of short waits.
  known += static_cast<double>(timeline.lives.size() * 4 * SCORCH_WAIT_INTERVAL);
  return lived > known ? 1 - known / lived : 0;
}

}  // namespace

WaitCounter::WaitCounter(Workspace& workspace, const CountingPlan& plan, SampleCounter& counter)
    : workspace_(workspace), plan_(plan), counter_(counter), builder_(counter, workspace.machine) {
  const records::EventTable& events = plan.header.events;
  if (ForeignWaits::can_read(events)) foreign_.emplace(workspace, plan.header, builder_);
  const auto first = std::ranges::find_if(events.all(), records::follows_cpu_time);
  for (const records::Event& event : events.all()) {
    Role& role = roles_[roles_.add(Role::none)];
    if (records::has_wait_notes(event)) {
      role = event.kind() == records::EventKind::blocked_time ? Role::blocked_time : Role::runnable_time;
    } else if (records::follows_cpu_time(event)) {
      // On a hybrid processor, each kind of core has an event of its own for cycles.
      const bool is_other_part = event.attr.type == PERF_TYPE_HARDWARE && first->attr.type == PERF_TYPE_HARDWARE &&
                                 event.attr.config != first->attr.config;
      if (&event == &*first || is_other_part) role = Role::ticks;
    }
  }
}

void WaitCounter::add_record(const OrderedRecord& item) {
  builder_.add_record(item.record, item.time);
  if (foreign_) foreign_->add_record(item);
}

void WaitCounter::add_sample(const ParsedSample& sample, const records::EventTable& events) {
  // A pipe may bring further events late.
  const Role role = raw(sample.event) < roles_.size() ? roles_[sample.event] : Role::none;
  if (role == Role::blocked_time || role == Role::runnable_time) {
    if (!builder_.add_wait(sample, role == Role::blocked_time)) ++damaged_notes_;
    return;
  }
  counter_.add(sample, events);
  if (role == Role::ticks) builder_.add_tick(sample);
  if (foreign_) foreign_->add_sample(sample);
}

Result<> WaitCounter::finish(Tally& tally) && {
  if (foreign_) foreign_->finish();
  const bool has_ticks = std::ranges::count(roles_, Role::ticks) > 0;
  Timeline timeline = std::move(builder_).finish(has_ticks);
  tally.malformed_records += damaged_notes_;
  const profile::WaitDetail& detail = plan_.detail.waits;
  const std::vector<TimeRange> ranges = joined_ranges(plan_.matcher.filter().times);
  const bool lacks_wakers = has_ended_wait(timeline) && !knows_wakers(timeline);
  const std::string_view waker_fix = foreign_ ? "Record with 'scorch record --wall', or add -e sched:sched_waking."
                                              : "'sudo scorch record --wall' has them, where it can use BPF.";
  if (lacks_wakers && detail.by_waker)
    return fail("this recording has no wake-ups, which --wakers needs. {}", waker_fix);
  std::vector<std::string>& notes = tally.wait_notes;
  if (lacks_wakers && plan_.waits->wall) {
    notes.push_back(
        fmt::format("This recording has no wake-ups, so the delay after one counts as blocked, and waits do not know "
                    "who ended them. {}",
                    waker_fix));
  }
  const double missing = missing_share(timeline);
  if (missing >= least_missing_share) {
    notes.push_back(fmt::format(
        "{:.0f}% of the threads' time is in no state, because switches are missing. {}", 100 * missing,
        foreign_ ? "Unless they were lost, record with --switch-events or -a." : "They were lost while recording."));
  }

  std::vector<Stretch> stretches = whole_lives(timeline);
  if (detail.path_end) {
    SCORCH_ASSIGN(CriticalPath path, find_critical_path(timeline, *detail.path_end, ranges.back().last));
    stretches = std::move(path.stretches);
    std::erase_if(path.guesses,
                  [&](Timestamp time) { return time < ranges.front().first || time > ranges.back().last; });
    if (!path.guesses.empty()) notes.push_back(note_on_guesses(path.guesses));
  }
  // Where switches are missing, a gap may hold any state.
  const bool fills_gaps = detail.path_end && missing < least_missing_share;
  Charges charges = charge_stretches(timeline, clipped(stretches, ranges),
                                     fills_gaps ? GapFilling::completely : GapFilling::as_recorded);
  count_charges(timeline, charges.all, plan_, workspace_.machine, counter_);
  // Waits that are charged to their wakers no longer lie between the runs of their own threads.
  if (plan_.detail.history && !detail.by_waker) {
    counter_.history().runs = std::move(charges.runs);
    counter_.history().critical_path = critical_steps(timeline, detail.path_end.value_or(0), ranges);
  }
  return {};
}

}  // namespace scorch::ingest
