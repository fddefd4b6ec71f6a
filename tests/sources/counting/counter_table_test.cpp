// Tables, metrics and output from constructed counts.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "perf/kernel/event_parser.h"
#include "perf/kernel/fake_machine.h"
#include "sources/counting/ratios.h"
#include "sources/counting/stat_session.h"
#include "support/results.h"
#include "views/counters/stat_writers.h"

namespace scorch::counting {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr Nanoseconds one_second = 1'000'000'000;

Count whole_second(uint64_t raw) {
  return {raw, one_second, one_second};
}

class ConstructedCounts : public testing::Test {
 protected:
  /// One count for each event of `list`, over two seconds.
  CounterTable table_of(std::string_view list, const std::vector<Count>& counts,
                        const TableOptions& options = {}) const {
    std::vector<Counter> counters;
    std::vector<Reading> readings;
    for (const kernel::EventSpec& event : test::must(kernel::parse_events(list, machine_.roots()))) {
      if (counters.size() < counts.size()) readings.push_back({counters.size(), {}, counts[counters.size()]});
      counters.push_back({.event = event});
      if (counters.size() > counts.size()) counters.back().unsupported = "no such event";
    }
    CounterTable table{.lines = Tabulator(counters, readings, options).lines(readings), .elapsed = 2 * one_second};
    add_ratios(table);
    return table;
  }

  template <class Make, class... Arguments>
  static std::string printed(const CounterTable& table, Make make, Arguments... arguments) {
    Output output;
    make(output, arguments...)->write_table(table, {});
    return output.text();
  }

  test::FakeMachine machine_;
};

TEST_F(ConstructedCounts, ScalingIsExactAndCannotOverflow) {
  EXPECT_EQ((Count{100, 1000, 250}.scaled()), 400U);
  EXPECT_EQ((Count{(1ULL << 60) + 1, 3 * one_second, one_second}.scaled()), (3ULL << 60) + 3);
  EXPECT_EQ((Count{1ULL << 63, 4, 1}.scaled()), UINT64_MAX);
  EXPECT_EQ((Count{0, 1000, 0}.scaled()), std::nullopt);
  EXPECT_EQ((Count{0, 0, 0}.scaled()), std::nullopt);
  EXPECT_EQ((Count{68, 0, 0}.scaled()), 68U);
  // A thread that ran for 100 on two CPUs, and had a counter for half of it.
  EXPECT_EQ((CpuSpread{2, false}.settle({7, 200, 50}).scaled()), 14U);
}

TEST_F(ConstructedCounts, MetricsArePerfs) {
  const CounterTable table =
      table_of("task-clock,cycles,instructions,branches,branch-misses,LLC-loads,LLC-load-misses,faults,instructions:u",
               {whole_second(one_second), Count{1'500'000'000, one_second, one_second / 2}, whole_second(4'500'000'000),
                whole_second(200'000'000), whole_second(5'000'000), whole_second(4000), whole_second(1000),
                whole_second(12), whole_second(2'000'000'000)});
  const std::string text = printed(table, counters::text_stat_writer, "app");
  EXPECT_THAT(text, ContainsRegex("1,000.00 msec task-clock +# +0.500 CPUs utilized\n"));
  EXPECT_THAT(text, ContainsRegex("3,000,000,000 +cycles +# +3.000 GHz +\\(50.00%\\)\n"));
  for (const char* figure : {"1.50  insn per cycle", "200.000 M/sec", "2.50% of all branches", "4.000 K/sec",
                             "25.00% of all LL-cache accesses", "12.000 /sec"}) {
    EXPECT_THAT(text, HasSubstr(figure));
  }
  // User instructions are not to be divided by all cycles.
  EXPECT_THAT(text, ContainsRegex("instructions:u +# +2.000 G/sec\n"));
}

TEST_F(ConstructedCounts, KindsOfCoreAddUpOrKeepTheirOwnRatios) {
  machine_.add_hybrid_cores();
  const std::vector counts = {whole_second(100), whole_second(10), whole_second(325), whole_second(5)};
  EXPECT_THAT(printed(table_of("cycles,instructions", counts), counters::text_stat_writer, "app"),
              ContainsRegex(" 110 +cycles\n +330 +instructions +# +3.00  insn per cycle\n"));
  const CounterTable apart = table_of("cycles,instructions", counts, {.merge = false});
  EXPECT_EQ(apart.lines[2].ratio.value().value, 3.25);
  EXPECT_EQ(apart.lines[3].ratio.value().value, 0.5);
}

TEST_F(ConstructedCounts, OneKindOfCoreNeverPassesForAll) {
  machine_.add_hybrid_cores();
  const CounterTable table = table_of("LLC-loads,LLC-load-misses", {whole_second(8), whole_second(8), whole_second(4)});
  ASSERT_EQ(table.lines.size(), 3U);
  EXPECT_EQ(table.lines[1].event, "cpu_core/LLC-load-misses/");
  EXPECT_FALSE(table.lines[1].ratio.value().is_percent);
  EXPECT_FALSE(table.lines[2].supported);
}

TEST_F(ConstructedCounts, AnUntimedPartShowsThroughSumsAndMeans) {
  machine_.add_hybrid_cores();
  const CounterTable timed = table_of("cycles", {whole_second(100), whole_second(10)});
  const CounterTable half = table_of("cycles", {whole_second(100), Count{10, 0, 0}});
  EXPECT_FALSE(timed.lines[0].has_untimed_part);
  EXPECT_TRUE(half.lines[0].has_untimed_part);
  EXPECT_EQ(half.lines[0].value, 110);
  EXPECT_TRUE(mean_of_runs(std::vector{timed, half}).lines[0].has_untimed_part);
}

TEST_F(ConstructedCounts, WhatWasNotCountedIsNeverZero) {
  const CounterTable table = table_of("faults,cycles,branches", {whole_second(0), Count{0, one_second, 0}});
  EXPECT_EQ(printed(table, counters::separated_stat_writer, ";"),
            "0;;faults;1000000000;100.00;;\n<not counted>;;cycles;0;0.00;;\n<not supported>;;branches;0;100.00;;\n");
  EXPECT_THAT(printed(table, counters::csv_stat_writer), HasSubstr(",cycles,true,,,,1000000000,0,,,\n"));
  const nlohmann::json counters = nlohmann::json::parse(printed(table, counters::json_stat_writer))["counters"];
  EXPECT_EQ(counters[0]["value"], 0);
  EXPECT_TRUE(counters[1]["value"].is_null() && counters[1]["supported"] == true);
  EXPECT_TRUE(counters[2]["value"].is_null() && counters[2]["supported"] == false);
}

TEST_F(ConstructedCounts, UncoreInstancesAddUpInTheirUnit) {
  machine_.add_memory_controllers();
  const std::vector<Count> counts{whole_second(16384), whole_second(8192), whole_second(0), whole_second(16384)};
  const CounterTable merged = table_of("cas_count_read,cas_count_read", counts);
  EXPECT_EQ(printed(merged, counters::separated_stat_writer, ","),
            "1.50,MiB,cas_count_read,2000000000,100.00,,\n1.00,MiB,cas_count_read,2000000000,100.00,,\n");
  EXPECT_EQ(table_of("cas_count_read,cas_count_read", counts, {.merge = false}).lines.at(1).event,
            "cas_count_read [uncore_imc_1]");
}

TEST_F(ConstructedCounts, RunsGiveTheMeanAndItsStandardError) {
  std::vector<CounterTable> runs;
  for (const uint64_t count : {90U, 100U, 110U}) {
    runs.push_back(table_of("faults", {whole_second(count)}));
  }
  runs.push_back(table_of("faults", {Count{}}));
  const CounterLine line = mean_of_runs(runs).lines.at(0);
  EXPECT_EQ(line.value, 100);
  EXPECT_NEAR(line.spread.value(), 5.7735, 1e-4);
}

TEST_F(ConstructedCounts, DefaultEventsHaveStallsOnlyWhereThePmuDoes) {
  EXPECT_EQ(test::must(stat_events({}, machine_.roots())).all.size(), 8U);
  machine_.add_core("cpu", 4, {{"events/stalled-cycles-frontend", "event=0xa9"}});
  const auto events = test::must(stat_events({.target = {.all_cpus = true}, .detail = 9}, machine_.roots())).all;
  EXPECT_EQ(events.at(0).name, "cpu-clock");
  EXPECT_EQ(events.at(5).name, "stalled-cycles-frontend");
  EXPECT_EQ(events.size(), 21U);
}

}  // namespace
}  // namespace scorch::counting
