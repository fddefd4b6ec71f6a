#include "sources/counting/core_kinds.h"

#include <gmock/gmock.h>

#include <array>
#include <nlohmann/json.hpp>

#include "perf/kernel/event_parser.h"
#include "perf/kernel/fake_machine.h"
#include "support/programs.h"
#include "support/recording_builder.h"

namespace scorch::counting {
namespace {

constexpr Nanoseconds millisecond = 1'000'000;

std::array<Count, 2> with_shared_time(Count big, Count little) {
  share_enabled_time(std::array{&big, &little});
  return {big, little};
}

TEST(SharedTime, OnAnotherKindOfCoreIsNotScaledFor) {
  // The second was read a moment later.
  const auto [big, little] =
      with_shared_time({50, 1000 * millisecond, 50 * millisecond}, {900, 1001 * millisecond, 950 * millisecond});
  EXPECT_EQ(big.scaled(), 50U);
  EXPECT_EQ(little.scaled(), 900U);
}

TEST(SharedTime, LostToTakingTurnsIs) {
  const auto [big, little] =
      with_shared_time({50, 1000 * millisecond, 100 * millisecond}, {300, 1000 * millisecond, 400 * millisecond});
  EXPECT_EQ(big, (Count{50, 200 * millisecond, 100 * millisecond}));
  EXPECT_EQ(little, (Count{300, 800 * millisecond, 400 * millisecond}));
}

// stat advises on the watchdog where a counter was enabled and never ran.
TEST(SharedTime, TellsAKindThatWasNeverMetFromACounterThatNeverGotATurn) {
  EXPECT_EQ(with_shared_time({0, millisecond, 0}, {9, millisecond, millisecond})[0].enabled, 0U);
  EXPECT_GT(with_shared_time({0, millisecond, 0}, {0, millisecond, 0})[0].enabled, 0U);
}

TEST(TaskCounts, OfAProcessComeOnceForAllKindsOfCore) {
  const test::FakeMachine machine;
  machine.add_hybrid_cores();
  std::vector<Counter> counters;
  for (const kernel::EventSpec& event : test::must(kernel::parse_events("cycles,cpu_atom/r1/", machine.roots()))) {
    counters.push_back({.event = event});
  }
  std::vector<std::pair<size_t, uint64_t>> seen;
  TaskCountAdder adder(
      [&](const TaskCount& task) { seen.emplace_back(task.request, task.count.scaled().value_or(0)); });
  adder.prepare(counters);
  adder.add({.request = 1, .pid = 7, .count = {30, 100 * millisecond, 30 * millisecond}});
  adder.add({.request = 1, .pid = 8, .count = {5, 100 * millisecond, 30 * millisecond}});
  adder.add({.request = 0, .pid = 7, .count = {40, 100 * millisecond, 20 * millisecond}});
  adder.add({.request = 2, .pid = 7, .count = {3, 100 * millisecond, 30 * millisecond}});
  adder.flush();
  EXPECT_THAT(seen, testing::ElementsAre(std::pair(0U, 140U), std::pair(2U, 3U), std::pair(0U, 5U)));
}

TEST(RecordedCountsOfAHybrid, AddUpUnlessSortedByPmu) {
  std::vector<records::Event> events = {{.name = "cpu_core/cycles/"}, {.name = "cpu_atom/cycles/"}};
  events[0].attr.config = uint64_t{4} << 32;
  events[1].attr.config = uint64_t{8} << 32;
  for (records::Event& event : events) {
    event.attr.sample_type = PERF_SAMPLE_IDENTIFIER;
    event.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  }
  test::RecordingBuilder builder(events);
  builder.features.pmu_names = {{4, "cpu_core"}, {8, "cpu_atom"}};
  const auto add = [&](records::RecordType type, const std::vector<uint64_t>& words) {
    builder.record(type, Words(std::span(words)).bytes());
  };
  // A list of one CPU, which is -1 for "any". A count is an id, its CPU and thread, its value and its two times.
  add(records::RecordType::cpu_map, {0xffff'0001'0000});
  add(records::RecordType::stat, {100, 0, 20, 100 * millisecond, 5 * millisecond});
  add(records::RecordType::stat, {101, 0, 300, 100 * millisecond, 95 * millisecond});
  add(records::RecordType::stat_round, {1, 100 * millisecond});
  const test::ScratchFolder folder;
  const std::string path = builder.write(folder / "perf.data");

  const auto counts_by = [&](const char* key) {
    const std::string text = test::output_of(test::scorch({"report", "-i", path, "--format", "json", "-s", key}));
    const nlohmann::json report = nlohmann::json::parse(text);
    std::vector<std::string> lines;
    for (const nlohmann::json& line : report["counters"]) {
      lines.push_back(line["event"].get<std::string>() + " " + line["value"].dump());
    }
    return lines;
  };
  EXPECT_THAT(counts_by("comm"), testing::ElementsAre("cycles 320"));
  EXPECT_THAT(counts_by("pmu"), testing::ElementsAre("cpu_core/cycles/ 20", "cpu_atom/cycles/ 300"));
}

}  // namespace
}  // namespace scorch::counting
