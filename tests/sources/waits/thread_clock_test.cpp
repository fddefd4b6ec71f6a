#include "sources/waits/thread_clock.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

namespace scorch::waits {
namespace {

constexpr uint64_t interval = SCORCH_WAIT_INTERVAL;

TEST(ThreadClock, LosesNoTimeAndKeepsEveryLongWait) {
  std::mt19937_64 random(1);
  scorch_clock clock{};
  std::array<uint64_t, 3> spent{};
  std::array<uint64_t, 3> reported{};
  uint64_t now = 0;
  for (int turn = 0; turn < 100'000; ++turn) {
    const uint64_t length = 1 + random() % (uint64_t{1} << (8 + random() % 15));
    const uint32_t state = clock.state;
    spent[state] += length;
    now += length;
    clock.keep = random() % 50 == 0 ? static_cast<uint16_t>(random() % 3) : uint16_t{SCORCH_KEEP_IF_DUE};
    scorch_wait wait{};
    const bool is_kept =
        scorch_change_state(&clock, static_cast<uint32_t>((state + 1 + random() % 2) % 3), now, interval, &wait) != 0;
    if (state != SCORCH_RUNNING && length >= interval) {
      ASSERT_TRUE(is_kept && wait.weight == length);
    }
    ASSERT_LE(wait.end - wait.start, wait.weight);
    reported[wait.state] += wait.weight;
    reported[SCORCH_RUNNING] += wait.ran;
  }
  EXPECT_EQ(reported[SCORCH_RUNNING] + clock.ran, spent[SCORCH_RUNNING]);
  EXPECT_EQ(reported[SCORCH_RUNNABLE] + clock.runnable.owed, spent[SCORCH_RUNNABLE]);
  EXPECT_EQ(reported[SCORCH_BLOCKED] + clock.blocked.owed, spent[SCORCH_BLOCKED]);
  EXPECT_LT(clock.blocked.owed, 2 * interval);
}

TEST(ThreadClock, WeighsWaitsThatTheKernelPickedByTheirLengths) {
  std::mt19937_64 random(1);
  constexpr uint16_t period = 7;
  scorch_clock clock{};
  std::array<double, 2> weights{};
  uint64_t now = 0;
  for (size_t turn = 0; turn < 100'000; ++turn) {
    scorch_wait wait{};
    scorch_change_state(&clock, SCORCH_BLOCKED, now += 7, interval, &wait);
    clock.keep = random() % period == 0 ? period : uint16_t{SCORCH_KEEP_IF_DUE};
    scorch_change_state(&clock, SCORCH_RUNNING, now += turn % 2 == 0 ? 50'000 : 200'000, 16 * interval, &wait);
    weights[turn % 2] += static_cast<double>(wait.weight);
  }
  EXPECT_NEAR(weights[1] / (weights[0] + weights[1]), 0.8, 0.03);
}

/// A round takes exactly one interval, which a timer of a fixed period would meet at the same place each time.
TEST(ThreadClock, PicksShortWaitsByTheirLengths) {
  scorch_clock clock{};
  std::array<double, 2> weights{};
  uint64_t now = 0;
  for (int turn = 0; turn < 21 * 20'000; ++turn) {
    const bool is_longer = turn % 21 == 0;
    scorch_wait wait{};
    scorch_change_state(&clock, SCORCH_BLOCKED, now += 7, interval, &wait);
    scorch_change_state(&clock, SCORCH_RUNNING, now += is_longer ? 800'000 : 10'000, interval, &wait);
    weights[is_longer ? 1 : 0] += static_cast<double>(wait.weight);
  }
  EXPECT_NEAR(weights[1] / (weights[0] + weights[1]), 0.8, 0.015);
}

/// The state of the wait that ends as the thread gets a CPU, 10 ms after it blocked.
uint32_t state_after_blocking(scorch_clock& clock) {
  scorch_wait wait{};
  scorch_change_state(&clock, SCORCH_BLOCKED, clock.since + 7, interval, &wait);
  scorch_note_arrival(&clock);
  scorch_change_state(&clock, SCORCH_RUNNING, clock.since + 10 * interval, interval, &wait);
  EXPECT_EQ(wait.weight, 10 * interval);
  return wait.state;
}

TEST(ThreadClock, TellsAnEarlyWakeUpFromOneThatIsMissing) {
  scorch_clock clock{};
  EXPECT_EQ(state_after_blocking(clock), SCORCH_BLOCKED);
  EXPECT_EQ(scorch_note_wake_up(&clock, /*interrupts_it=*/false), 0);
  EXPECT_EQ(state_after_blocking(clock), SCORCH_RUNNABLE);
  EXPECT_EQ(state_after_blocking(clock), SCORCH_BLOCKED);
}

TEST(ThreadClock, ATimerThatFiresBeforeItsSleepDoesNotEndTheNextOne) {
  scorch_clock clock{};
  EXPECT_EQ(scorch_note_wake_up(&clock, /*interrupts_it=*/true), 0);
  EXPECT_EQ(state_after_blocking(clock), SCORCH_BLOCKED);
}

}  // namespace
}  // namespace scorch::waits
