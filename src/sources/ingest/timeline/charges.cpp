#include "sources/ingest/timeline/charges.h"

#include <algorithm>
#include <map>

namespace scorch::ingest {
namespace {

uint64_t scaled(uint64_t amount, uint64_t part, uint64_t whole) {
  return whole == 0 ? amount : static_cast<uint64_t>(__uint128_t{amount} * part / whole);
}

bool often_blocks_unseen(const Life& life) {
  Nanoseconds ran = 0;
  Nanoseconds unseen = 0;
  for (const Span& span : life.spans) {
    ran += span.ran;
    if (span.is_blocked) unseen += span.period - span.length();
  }
  return unseen > ran / 100;
}

/// Charges the stretches of one life that are all guessed, or all not.
class LifeCharger {
 public:
  LifeCharger(Timeline& timeline, LifeId life, bool is_guessed, GapFilling filling, Charges& charges)
      : timeline_(timeline),
        life_(timeline.lives[life]),
        is_guessed_(is_guessed),
        filling_(filling),
        charges_(charges.all),
        runs_(charges.runs),
        blocks_unseen_(often_blocks_unseen(life_)) {}

  void add(const Stretch& stretch) {
    const std::vector<Span>& spans = life_.spans;
    auto index = static_cast<size_t>(std::ranges::lower_bound(spans, stretch.start, {}, &Span::end) - spans.begin());
    for (; index < spans.size() && life_.gap_start(index) <= stretch.end; ++index) {
      const Charge unkept = add_gap(stretch, index);
      add_wait(stretch, spans[index], unkept);
    }
    end_burst();
  }

  void finish() {
    if (tick_weight_ == 0) return add_running_without_stacks();
    uint64_t passed = 0;
    Nanoseconds given = 0;
    for (Charge& charge : ticks_) {
      passed += charge.weight.period;
      charge.weight.period = scaled(ran_, passed, tick_weight_) - given;
      given += charge.weight.period;
      if (charge.weight.period != 0) charges_.push_back(charge);
    }
  }

 private:
  /// Notes the running time before a span. Returns the short waits there, for which the span stands.
  Charge add_gap(const Stretch& stretch, size_t index) {
    const Span& span = life_.spans[index];
    const Timestamp gap_start = life_.gap_start(index);
    const Timestamp from = std::max(gap_start, stretch.start);
    const Timestamp to = std::min(span.start, stretch.end);
    if (from > to) return {};
    const Nanoseconds gap = span.start - gap_start;
    const Nanoseconds ran = scaled(span.ran, to - from, gap);
    if (ran != 0) {
      ran_ += ran;
      runs_.push_back({life_.pid, life_.tid, from, to, ran});
      gaps_.push_back({.weight = {1, ran}, .time = to, .place = span.place, .is_guessed = is_guessed_});
      add_ticks(from, to);
      if (span.ran != gap && blocks_unseen_) {
        end_burst();
      } else {
        extend_burst(from, to, ran);
      }
    }
    const bool fills = filling_ == GapFilling::completely;
    const Nanoseconds waited = fills ? to - from - ran : scaled(span.period - span.length(), to - from, gap);
    return {.weight = {.period = waited}, .start = from, .end = to, .is_guessed = fills};
  }

  void add_ticks(Timestamp from, Timestamp to) {
    for (auto tick = std::ranges::upper_bound(life_.ticks, from, {}, &Tick::time);
         tick != life_.ticks.end() && tick->time <= to; ++tick) {
      ticks_.push_back(
          {.weight = {1, tick->weight}, .time = tick->time, .place = tick->place, .is_guessed = is_guessed_});
      tick_weight_ += tick->weight;
    }
  }

  void extend_burst(Timestamp from, Timestamp to, Nanoseconds ran) {
    if (burst_.length == 0) burst_.start = from;
    burst_.end = to;
    burst_.length += ran;
    burst_ticks_end_ = ticks_.size();
  }

  void end_burst() {
    for (size_t index = burst_ticks_start_; index < burst_ticks_end_; ++index) {
      Charge& tick = ticks_[index];
      std::tie(tick.start, tick.end, tick.length) = std::tie(burst_.start, burst_.end, burst_.length);
    }
    burst_ = {};
    burst_ticks_start_ = ticks_.size();
  }

  void add_wait(const Stretch& stretch, const Span& span, const Charge& unkept) {
    Charge charge{.start = std::clamp(span.start, stretch.start, stretch.end),
                  .end = std::clamp(span.end, stretch.start, stretch.end),
                  .place = place_of_wait(span),
                  .wait = &span,
                  .state = span.is_blocked ? RunState::blocked : RunState::runnable,
                  .is_guessed = is_guessed_};
    charge.time = charge.end;
    charge.length = charge.end - charge.start;
    if (span.is_blocked) end_burst();
    charge.weight = {1, charge.length};
    if (charge.length != 0) charges_.push_back(charge);
    const Nanoseconds rest = unkept.weight.period;
    if (rest == 0) return;

    // The span was picked in proportion to its length, so it stands for that many others like it.
    const uint64_t others = span.length() == 0 ? 1 : std::max<uint64_t>(1, (rest + span.length() / 2) / span.length());
    charge.weight = {others, rest};
    charge.start = unkept.start;
    charge.end = unkept.end;
    charge.length = 0;
    charge.is_guessed |= unkept.is_guessed;
    charges_.push_back(charge);
  }

  /// A thread is preempted at a random moment of its running, so its nearest tick can stand in for a missing stack.
  PlaceId place_of_wait(const Span& span) const {
    const bool lacks_stack = timeline_.places[span.place].leaf == no_stack_address;
    if (!lacks_stack || !span.was_preempted || life_.ticks.empty()) return span.place;
    const auto after = std::ranges::upper_bound(life_.ticks, span.start, {}, &Tick::time);
    const Tick& tick = after == life_.ticks.begin() ? *after : *std::prev(after);
    const bool is_same_program = timeline_.places[tick.place].context.comm == timeline_.places[span.place].context.comm;
    return is_same_program ? tick.place : span.place;
  }

  void add_running_without_stacks() {
    std::map<PlaceId, PlaceId> bare_places;
    for (Charge& charge : gaps_) {
      const auto [bare, is_new] = bare_places.try_emplace(charge.place);
      if (is_new) bare->second = timeline_.places.add(without_stack(timeline_.places[charge.place]));
      charge.place = bare->second;
      charges_.push_back(charge);
    }
  }

  Timeline& timeline_;
  const Life& life_;
  bool is_guessed_;
  GapFilling filling_;
  std::vector<Charge>& charges_;
  std::vector<profile::History::Run>& runs_;
  /// A burst ends where the thread blocks, which it then may have done in any gap that has more than running time.
  bool blocks_unseen_;

  Nanoseconds ran_ = 0;
  /// The running time by gap, for a thread without ticks. Each has the place of the wait that follows it.
  std::vector<Charge> gaps_;
  /// Each has its tick's weight as its period, until `finish`.
  std::vector<Charge> ticks_;
  uint64_t tick_weight_ = 0;
  Charge burst_;
  size_t burst_ticks_start_ = 0;
  size_t burst_ticks_end_ = 0;
};

}  // namespace

Charges charge_stretches(Timeline& timeline, std::span<const Stretch> stretches, GapFilling filling) {
  std::map<std::pair<LifeId, bool>, std::vector<const Stretch*>> groups;
  for (const Stretch& stretch : stretches) {
    groups[{stretch.life, stretch.is_guessed}].push_back(&stretch);
  }
  Charges charges;
  for (const auto& [key, group] : groups) {
    LifeCharger charger(timeline, key.first, key.second, filling, charges);
    for (const Stretch* stretch : group) {
      charger.add(*stretch);
    }
    charger.finish();
  }
  return charges;
}

}  // namespace scorch::ingest
