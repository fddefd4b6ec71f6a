#include "sources/recorder/dump_schedule.h"

#include <gmock/gmock.h>

#include <functional>

namespace scorch::recorder {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;

/// A schedule for stretches of 30 seconds, with one tick a second.
class ScheduledDumps : public testing::Test {
 protected:
  static DumpSchedule::Clock::time_point at(int second) { return DumpSchedule::Clock::time_point(seconds(second)); }

  /// The seconds in which a dump is due.
  std::vector<int> run_until(int last, const std::function<bool(int)>& has_long_wait, bool can_write = true) {
    std::vector<int> due;
    while (second_ < last) {
      if (has_long_wait(++second_)) ++stats_.long_waits;
      if (const auto dump = schedule_.tick(at(second_), stats_, can_write)) {
        dumps_.push_back(*dump);
        due.push_back(second_);
      }
    }
    return due;
  }
  static bool never(int /*second*/) { return false; }

  DumpSchedule schedule_{seconds(30)};
  std::vector<DumpSchedule::Dump> dumps_;

 private:
  capture::CaptureStats stats_{.latest_long_waiter = 77};
  int second_ = 0;
};

TEST_F(ScheduledDumps, FollowEachRareWait) {
  EXPECT_THAT(run_until(400, [](int second) { return second % 100 == 5; }), ElementsAre(7, 107, 207, 307));
  EXPECT_EQ(dumps_.back().waiter, 77);
  EXPECT_FALSE(dumps_.back().starts_missing_waits);
}

TEST_F(ScheduledDumps, CollectTheWaitsOfAPauseInOneFile) {
  EXPECT_THAT(run_until(400, [](int second) { return second >= 5 && second <= 12; }), ElementsAre(7, 24));
}

TEST_F(ScheduledDumps, ThinOutWhileWaitsKeepComingAndRecoverAfterwards) {
  constexpr int day = 86'400;
  EXPECT_EQ(run_until(day, [](int) { return true; }).size(), 13U);
  EXPECT_EQ(std::ranges::count(dumps_, true, &DumpSchedule::Dump::starts_missing_waits), 1);
  EXPECT_THAT(run_until(day + 100, [](int second) { return second == day + 40; }), ElementsAre(day + 42));
}

TEST_F(ScheduledDumps, FollowASignalEvenInAPause) {
  run_until(7, [](int second) { return second == 5; });
  schedule_.note_signal();
  EXPECT_THAT(run_until(100, never), ElementsAre(10));
  EXPECT_EQ(dumps_.back().waiter, std::nullopt);
}

TEST_F(ScheduledDumps, KeepTheirStretchUntilTheWriterIsFree) {
  schedule_.note_signal();
  EXPECT_THAT(run_until(20, never, false), ElementsAre());
  EXPECT_EQ(schedule_.earliest_end(at(20)), at(1));
  EXPECT_THAT(run_until(30, never), ElementsAre(21));
  EXPECT_EQ(schedule_.earliest_end(at(30)), at(30));
}

}  // namespace
}  // namespace scorch::recorder
