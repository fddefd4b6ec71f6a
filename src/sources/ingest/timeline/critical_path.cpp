#include "sources/ingest/timeline/critical_path.h"

#include <algorithm>

namespace scorch::ingest {
namespace {

using records::WaitKind;

/// A process is reported to have exited before it gives up its memory, and wakes its parent only after that.
constexpr Nanoseconds longest_exit = 20'000'000;
/// Between a wake-up that was not recorded and the moment when the thread runs.
constexpr Nanoseconds usual_wake_delay = 1'000'000;
constexpr size_t most_candidates = 256;

Timestamp last_running_at(const Life& life) {
  const auto last =
      std::ranges::find_if(life.spans.rbegin(), life.spans.rend(), [](const Span& span) { return span.ran != 0; });
  return last == life.spans.rend() ? 0 : last->start;
}

std::optional<LifeId> last_life(const Timeline& timeline, Pid tid, Timestamp latest) {
  const auto command = std::ranges::find_if(timeline.lives, [](const Life& life) { return life.is_command; });
  std::optional<LifeId> found;
  Timestamp found_at = 0;
  for (const LifeId id : timeline.lives.ids()) {
    const Life& life = timeline.lives[id];
    const bool is_of_command = command == timeline.lives.end() || life.pid == command->pid;
    if (life.spans.empty() || (tid != 0 ? life.tid != tid || life.start > latest : !is_of_command)) continue;
    const Timestamp time = tid != 0 ? life.start : last_running_at(life);
    if (!found || time > found_at) std::tie(found, found_at) = std::pair(id, time);
  }
  return found;
}

/// Guesses who ended a wait, from what the other threads did at that time.
class WakerGuesser {
 public:
  explicit WakerGuesser(const Timeline& timeline) : timeline_(timeline) {}

  std::optional<LifeId> guess(LifeId waiter, const Span& wait) {
    const bool no_thread_ends_it = wait.kind == WaitKind::sleep || wait.kind == WaitKind::disk ||
                                   wait.kind == WaitKind::page_fault || wait.kind == WaitKind::terminal;
    if (no_thread_ends_it) return std::nullopt;
    if (runs_.empty()) index();
    if (const std::optional<LifeId> ended = relative_that_exited(waiter, wait)) return ended;
    return wait.kind == WaitKind::child ? std::nullopt : thread_that_ran(waiter, wait);
  }

 private:
  void index() {
    for (const LifeId id : timeline_.lives.ids()) {
      const Life& life = timeline_.lives[id];
      if (life.has_exited && !life.spans.empty()) exits_.push_back({id, life.start, life.end()});
      for (size_t span = 0; span < life.spans.size(); ++span) {
        if (life.spans[span].ran != 0) runs_.push_back({id, life.gap_start(span), life.spans[span].start});
      }
    }
    std::ranges::stable_sort(exits_, {}, &Stretch::end);
    std::ranges::stable_sort(runs_, {}, &Stretch::end);
  }

  std::optional<LifeId> relative_that_exited(LifeId waiter, const Span& wait) const {
    const Pid pid = timeline_.lives[waiter].pid;
    const Nanoseconds reach = wait.kind == WaitKind::child ? wait.length() : std::min(wait.length(), longest_exit);
    auto exit = std::ranges::upper_bound(exits_, wait.end, {}, &Stretch::end);
    while (exit != exits_.begin() && (--exit)->end > wait.end - reach) {
      const Life& life = timeline_.lives[exit->life];
      const bool is_child = life.parent && life.pid != pid && timeline_.lives[*life.parent].pid == pid;
      // The threads of a process have no memory to give up.
      const bool is_sibling = life.pid == pid && exit->end + usual_wake_delay > wait.end;
      if (exit->life != waiter && (is_child || is_sibling)) return exit->life;
    }
    return std::nullopt;
  }

  /// Of the threads that ran just before the end of the wait, the one that stopped nearest to it. A wait of unknown
  /// kind may be a sleep, so there it takes a thread that stopped at about that moment.
  std::optional<LifeId> thread_that_ran(LifeId waiter, const Span& wait) const {
    const Timestamp from = wait.end - std::min(wait.length(), usual_wake_delay);
    const bool may_be_any = wait.kind == WaitKind::lock || wait.kind == WaitKind::pipe;
    const auto distance = [&](const Stretch& run) { return std::max(run.end, wait.end) - std::min(run.end, wait.end); };
    const Stretch* best = nullptr;
    const auto first = std::ranges::lower_bound(runs_, from, {}, &Stretch::end);
    for (const Stretch& run :
         std::span(first, runs_.end()).first(std::min<size_t>(most_candidates, runs_.end() - first))) {
      const bool is_elsewhere =
          wait.kind == WaitKind::lock && timeline_.lives[run.life].pid != timeline_.lives[waiter].pid;
      if (run.life == waiter || run.start >= wait.end ||
          (distance(run) > usual_wake_delay && (!may_be_any || is_elsewhere)))
        continue;
      if (best == nullptr || distance(run) < distance(*best)) best = &run;
    }
    return best != nullptr ? std::optional(best->life) : std::nullopt;
  }

  const Timeline& timeline_;
  /// Both by their ends.
  std::vector<Stretch> exits_;
  std::vector<Stretch> runs_;
};

/// Where the path goes on.
struct Link {
  LifeId life{};
  Timestamp time = 0;
  bool is_guessed = false;
};

class PathFinder {
 public:
  explicit PathFinder(const Timeline& timeline) : timeline_(timeline), guesser_(timeline) {}

  CriticalPath follow(Link from) && {
    for (std::optional<Link> at = from; at;) {
      const std::optional<Link> next = link_before(*at);
      const Timestamp start = next ? next->time : std::min(at->time, timeline_.lives[at->life].start);
      if (start < at->time) {
        path_.stretches.push_back({at->life, start, at->time, at->is_guessed});
        visited_.clear();
      }
      if (next && next->is_guessed) path_.guesses.push_back(next->time);
      at = next;
    }
    std::ranges::reverse(path_.stretches);
    std::ranges::reverse(path_.guesses);
    return std::move(path_);
  }

 private:
  std::optional<Link> link_before(const Link& at) {
    visited_.push_back(at.life);
    const Life& life = timeline_.lives[at.life];
    for (auto span = std::ranges::lower_bound(life.spans, at.time, {}, &Span::start); span != life.spans.begin();) {
      if (const std::optional<Link> link = link_from(at, *--span)) return link;
    }
    if (!life.parent || timeline_.lives[*life.parent].spans.empty()) return std::nullopt;
    const Link fork{*life.parent, std::min(at.time, life.start)};
    return goes_in_circles(at, fork) ? std::nullopt : std::optional(fork);
  }

  std::optional<Link> link_from(const Link& at, const Span& wait) {
    if (!wait.is_blocked || wait.length() == 0) return std::nullopt;
    const bool is_guessed = wait.waker_kind == records::WakerKind::unknown;
    // A wait that was still going on at the end has no waker to guess.
    const bool has_ended = &wait != &timeline_.lives[at.life].spans.back();
    const std::optional<LifeId> waker = !is_guessed ? wait.waker
                                        : has_ended ? guesser_.guess(at.life, wait)
                                                    : std::nullopt;
    if (!waker || *waker == at.life) return std::nullopt;
    const Life& other = timeline_.lives[*waker];
    const Link link{*waker, std::min({at.time, wait.end, other.end()}), is_guessed};
    const bool is_known_then = !other.spans.empty() && link.time >= wait.start && link.time > other.start;
    return is_known_then && !goes_in_circles(at, link) ? std::optional(link) : std::nullopt;
  }

  bool goes_in_circles(const Link& at, const Link& next) const {
    return next.time == at.time && std::ranges::count(visited_, next.life) > 0;
  }

  const Timeline& timeline_;
  WakerGuesser guesser_;
  /// The threads that the path has been on since it last moved in time.
  std::vector<LifeId> visited_;
  CriticalPath path_;
};

}  // namespace

Result<CriticalPath> find_critical_path(const Timeline& timeline, Pid tid, Timestamp latest) {
  const std::optional<LifeId> last = last_life(timeline, tid, latest);
  if (!last && tid != 0) {
    return fail(
        "the critical path cannot end with thread {}, which was not recorded at that time. 'scorch report' lists the "
        "threads.",
        tid);
  }
  if (!last) return CriticalPath();
  const Timestamp end = timeline.lives[*last].end();
  return PathFinder(timeline).follow({*last, tid != 0 ? std::min(end, latest) : end});
}

}  // namespace scorch::ingest
