#include <gmock/gmock.h>

#include <random>

#include "sources/ingest/loaded.h"
#include "sources/waits/wait_joiner.h"

namespace scorch::ingest {
namespace {

using records::WakerKind;
using test::RecordingBuilder;
using testing::ElementsAre;
using testing::Pair;

constexpr size_t blocked = 1;
constexpr size_t runnable = 2;

class Timelines : public testing::Test {
 protected:
  static RecordingBuilder wall_recording() {
    std::vector<records::Event> events{RecordingBuilder::event("cpu-clock")};
    for (const auto kind : {records::EventKind::blocked_time, records::EventKind::runnable_time}) {
      events.push_back(waits::wait_event(kind));
      events.back().attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
      events.back().attr.sample_id_all = 1;
    }
    return RecordingBuilder(events);
  }

  void wait(size_t event, Pid tid, Timestamp end, const records::WaitNote& note, std::optional<uint64_t> period = {}) {
    ByteBuffer raw;
    append_wait_note(note, raw);
    builder_.use_event(event).at(end).sample(
        {.level = CpuLevel::user, .pid = tid, .tid = tid, .period = period.value_or(note.length), .raw = raw});
    builder_.use_event(0);
  }
  static records::Waker by(Pid tid) { return {WakerKind::thread, tid, tid}; }

  /// By "COMM STATE".
  std::map<std::string, uint64_t> wall(profile::WaitDetail detail = {},
                                       std::vector<profile::Filter::TimeRange> times = {}) const {
    const profile::Profile profile =
        loaded(builder_, {.stacks = true, .waits = detail}, {.events = {"wall"}, .times = std::move(times)});
    std::map<std::string, uint64_t> sums;
    for (const profile::Entry& entry : profile.entries) {
      const auto state = profile.attributes.find<std::string_view>(entry.attributes, profile::attribute::state);
      sums[fmt::format("{} {}", profile.threads[entry.thread].comm, state.value_or(""))] += entry.weight.period;
    }
    return sums;
  }

  /// make forks a slow and a quick job, and waits for the slow one, which sleeps for a part of its time.
  void add_build() {
    builder_.at(1000).exec(5, "make").at(1100).fork(5, 6).at(1100).comm(6, "slow").at(1200).fork(5, 7).at(1200).comm(
        7, "quick");
    wait(runnable, 6, 1150, {.length = 50});
    wait(runnable, 7, 1500, {.ran = 300});
    wait(blocked, 6, 2000, {.length = 400, .ran = 450, .waker = {WakerKind::timer}});
    wait(blocked, 5, 3000, {.length = 1700, .ran = 300, .waker = by(6)});
    wait(runnable, 6, 3010, {.ran = 1010});
    wait(runnable, 5, 3020, {.length = 20});
    wait(runnable, 5, 3100, {.ran = 80});
  }

  RecordingBuilder builder_ = wall_recording();
};

TEST_F(Timelines, TheCriticalPathFollowsWakeUpsAndForks) {
  add_build();
  EXPECT_THAT(wall({.path_end = 0}),
              ElementsAre(Pair("make runnable", 20), Pair("make running", 180), Pair("slow blocked", 400),
                          Pair("slow runnable", 50), Pair("slow running", 1450)));
  EXPECT_THAT(wall({.path_end = 7}), ElementsAre(Pair("make running", 200), Pair("quick running", 300)));
}

TEST_F(Timelines, WindowsClipWaitsAndOverlappingOnesCountOnce) {
  add_build();
  EXPECT_THAT(wall({}, {{1900, 2050}, {1950, 2100}}),
              ElementsAre(Pair("make blocked", 200), Pair("slow blocked", 100), Pair("slow running", 100)));
}

TEST_F(Timelines, AWaitThatStandsForOthersGivesTheirTimeAndNumber) {
  builder_.at(1000).exec(5, "app");
  wait(blocked, 5, 3000, {.length = 10, .ran = 1000}, 1000);
  EXPECT_THAT(wall(), ElementsAre(Pair("app blocked", 1000), Pair("app running", 1000)));
  EXPECT_EQ(loaded(builder_).events[EventId{blocked}].total.samples, 100U);
}

/// Waits overlap, wakers go in circles, ids are used again, and notes claim more than there is.
TEST_F(Timelines, NoRecordingMakesThePathLongerThanItself) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    builder_ = wall_recording();
    const auto tid = [&] { return static_cast<Pid>(1 + random() % 4); };
    const auto amount = [&]() -> uint64_t { return random() % 40 == 0 ? UINT64_MAX - random() % 2 : random() % 300; };
    Timestamp now = 1000;
    for (int record = 0; record < 60; ++record) {
      builder_.at(now += random() % 3 * 50);
      const auto choice = random() % 10;
      if (choice == 0) builder_.fork(tid(), tid());
      if (choice == 1) builder_.exit(tid());
      if (choice == 2) builder_.sample(tid(), {0x1000}, amount());
      if (choice < 3) continue;
      const records::WaitNote note{.length = amount(),
                                   .ran = amount(),
                                   .kind = static_cast<records::WaitKind>(random() % 20),
                                   .is_continued = random() % 4 == 0,
                                   .waker = random() % 3 == 0 ? records::Waker() : by(tid())};
      wait(1 + random() % 2, tid(), now, note, note.length + random() % 2 * amount());
    }
    uint64_t length = 0;
    for (const auto& [name, time] : wall({.marks_longest = true, .path_end = 0})) {
      length += time;
    }
    ASSERT_LE(length, now) << seed;
  }
}

}  // namespace
}  // namespace scorch::ingest
