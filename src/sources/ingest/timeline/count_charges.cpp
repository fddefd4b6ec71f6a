#include "sources/ingest/timeline/count_charges.h"

#include <algorithm>
#include <map>

#include "sources/ingest/timeline/wait_events.h"

namespace scorch::ingest {
namespace {

namespace attribute = profile::attribute;
using Verdict = profile::Filter::Verdict;

constexpr std::array<std::string_view, 3> state_names = {attribute::running, attribute::runnable, attribute::blocked};

class ChargeCounter {
 public:
  ChargeCounter(const Timeline& timeline, const CountingPlan& plan, const process::Machine& machine,
                SampleCounter& counter)
      : timeline_(timeline), plan_(plan), machine_(machine), counter_(counter), filter_(plan.matcher.filter()) {
    filter_.events.clear();
    filter_.times.clear();
  }

  void count(std::span<const Charge> charges) {
    std::vector<const Charge*> wanted;
    for (const Charge& charge : charges) {
      const Verdict verdict = judge(charge);
      if (verdict == Verdict::wanted) wanted.push_back(&charge);
      if (verdict != Verdict::hidden) continue;
      for_each_event(charge, [&](EventId event) { counter_.add_hidden(event, charge.weight); });
    }
    if (plan_.detail.waits.marks_longest) find_longest(wanted);
    for (const Charge* charge : wanted) {
      add(*charge);
    }
  }

 private:
  /// A wait or a burst, of one thread.
  using Episode = std::tuple<Pid, Timestamp, RunState>;

  void for_each_event(const Charge& charge, const auto& visit) const {
    const WaitEvents& events = *plan_.waits;
    if (events.blocked && charge.state == RunState::blocked) visit(*events.blocked);
    if (events.runnable && charge.state == RunState::runnable) visit(*events.runnable);
    if (events.wall) visit(*events.wall);
  }

  /// The filter goes by the thread that waits, also where its wait is charged to another.
  Verdict judge(const Charge& charge) const {
    if (!plan_.matcher.tests_samples()) return Verdict::wanted;
    const SampleContext& context = timeline_.places[charge.place].context;
    std::string storage;
    profile::Filter::Sample facts{.comm = comm_text(machine_, context.comm, context.tid, storage),
                                  .pid = context.pid,
                                  .tid = context.tid,
                                  .cpu = context.cpu,
                                  .level = context.level,
                                  .time = charge.time};
    for_each_event(charge, [&](EventId event) {
      facts.event = plan_.event_name(event);
      plan_.matcher.matches().note(facts);
    });
    return filter_.judge(facts);
  }

  Episode episode_of(const Charge& charge) const {
    return {timeline_.places[charge.place].context.tid, charge.start, charge.state};
  }

  PlaceId charged_place(const Charge& charge) const {
    return plan_.detail.waits.by_waker && charge.state == RunState::blocked ? charge.wait->waker_place : charge.place;
  }

  /// The longest of each state, and the longest wait of each stack and kind, which gives every row its own longest.
  void find_longest(std::span<const Charge* const> charges) {
    std::array<std::vector<std::pair<Nanoseconds, Episode>>, state_names.size()> by_state;
    std::map<std::tuple<PlaceId, PlaceId, RunState, records::WaitKind>, const Charge*> by_stack;
    for (const Charge* charge : charges) {
      if (charge->length == 0) continue;
      auto& episodes = by_state[raw(charge->state)];
      if (episodes.empty() || episodes.back().second != episode_of(*charge)) {
        episodes.emplace_back(charge->length, episode_of(*charge));
      }
      if (charge->wait == nullptr) continue;
      const Charge*& longest = by_stack[{charge->place, charged_place(*charge), charge->state, charge->wait->kind}];
      if (longest == nullptr || charge->length > longest->length) longest = charge;
    }
    for (auto& episodes : by_state) {
      const auto end = episodes.begin() + static_cast<ptrdiff_t>(std::min(episodes.size(), profile::most_marked));
      std::ranges::partial_sort(episodes, end, std::greater());
      std::for_each(episodes.begin(), end, [&](const auto& episode) { longest_.insert(episode.second); });
    }
    for (const auto& [key, charge] : by_stack) {
      longest_.insert(episode_of(*charge));
    }
  }

  profile::AttributeSetId attributes_of(const Charge& charge) {
    profile::AttributeSets& sets = counter_.attributes();
    profile::AttributeSetId set =
        sets.with(profile::AttributeSetId::none, attribute::state, state_names[raw(charge.state)]);
    if (charge.is_guessed) set = sets.with(set, attribute::link, attribute::guessed);
    if (charge.state != RunState::blocked) return set;

    const auto name_at = [&](PlaceId place) {
      const SampleContext& context = timeline_.places[place].context;
      return comm_text(machine_, context.comm, context.tid, name_);
    };
    set = sets.with(set, attribute::wait_kind, name_of(charge.wait->kind));
    set = sets.with(set, attribute::waker, name_at(charge.wait->waker_place));
    return plan_.detail.waits.by_waker ? sets.with(set, attribute::waiter, name_at(charge.place)) : set;
  }

  bool shows_its_times(const Charge& charge, EventId event) const {
    if (plan_.detail.history) return charge.state != RunState::running;
    return event == plan_.waits->wall && charge.length != 0 && longest_.contains(episode_of(charge));
  }

  void add_as(EventId event, PlaceId charged, profile::AttributeSetId attributes, const Charge& charge) {
    Place place = timeline_.places[charged];
    place.context.event = event;
    place.context.attributes = attributes;
    if (shows_its_times(charge, event)) {
      profile::AttributeSets& sets = counter_.attributes();
      place.context.attributes =
          sets.with(sets.with(attributes, attribute::began_at, charge.start), attribute::ended_at, charge.end);
      if (charge.length != 0) place.context.measures = counter_.measured({profile::Measure::duration, charge.length});
    }
    counter_.add(place, charge.weight, charge.time);
  }

  void add(const Charge& charge) {
    const profile::AttributeSetId attributes = attributes_of(charge);
    for_each_event(charge, [&](EventId event) { add_as(event, charged_place(charge), attributes, charge); });

    const bool has_waker = charge.state == RunState::blocked && charge.wait->waker_kind != records::WakerKind::unknown;
    if (!has_waker || !plan_.waits->wakers) return;
    const auto waiter = static_cast<uint64_t>(timeline_.places[charge.place].context.tid);
    add_as(*plan_.waits->wakers, charge.wait->waker_place,
           counter_.attributes().with(attributes, attribute::waiter_tid, waiter), charge);
  }

  const Timeline& timeline_;
  const CountingPlan& plan_;
  const process::Machine& machine_;
  SampleCounter& counter_;
  /// The plan's, without what has been applied already.
  profile::Filter filter_;
  HashSet<Episode> longest_;
  std::string name_;
};

}  // namespace

void count_charges(const Timeline& timeline, std::span<const Charge> charges, const CountingPlan& plan,
                   const process::Machine& machine, SampleCounter& counter) {
  ChargeCounter(timeline, plan, machine, counter).count(charges);
}

}  // namespace scorch::ingest
