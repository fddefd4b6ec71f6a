// Metrics and sums by parts of the machine, from constructed counts.
#include "sources/counting/metric_lines.h"

#include <gmock/gmock.h>

#include "perf/kernel/event_parser.h"
#include "perf/kernel/fake_machine.h"
#include "support/results.h"
#include "views/counters/stat_writers.h"

namespace scorch::counting {
namespace {

constexpr Nanoseconds second = 1'000'000'000;

class MetricLines : public testing::Test {
 protected:
  MetricLines() {
    plan_.metrics.list = {{.name = "backend_bound", .unit = "%", .formula = "{a}/{b}", .events = {{0}, {1}}}};
    for (const kernel::EventSpec& event : test::must(kernel::parse_events("r1,cycles", machine_.roots()))) {
      counters_.push_back({.event = event});
    }
  }

  CounterTable table_of(const std::vector<Reading>& readings, CpuGroups groups = CpuGroups::none) const {
    const Tabulator tabulator(counters_, readings, {.cpu_groups = groups, .sysfs = machine_.roots().sysfs});
    CounterTable table{.lines = tabulator.lines(readings)};
    add_metrics(plan_, table);
    return table;
  }

  MetricLine metric_of(Count stalls, Count cycles) const {
    return table_of({{0, {}, stalls}, {1, {}, cycles}}).metrics.at(0);
  }

  test::FakeMachine machine_;
  std::vector<Counter> counters_;
  metrics::Plan plan_;
};

TEST_F(MetricLines, SayWhatTheyRestOn) {
  const MetricLine whole = metric_of({60'000, second, second}, {100'000, second, second});
  EXPECT_EQ(whole.value, 60);
  EXPECT_EQ(whole.note, "");
  EXPECT_THAT(whole.verdict, testing::StartsWith("60% of its slots wait"));

  const MetricLine scaled = metric_of({15'000, second, second / 4}, {100'000, second, second});
  EXPECT_EQ(scaled.value, 60);
  EXPECT_EQ(scaled.note, "estimated from 25% of the time");
  EXPECT_EQ(metric_of({6, second, second}, {10, second, second}).note, "too few counts to trust");
  EXPECT_EQ(metric_of({6, second, second}, {10, second, second}).verdict, "");
  EXPECT_EQ(metric_of({0, second, 0}, {10, second, second}).note, "r1 was not counted");
  EXPECT_EQ(metric_of({0, second, 0}, {10, second, second}).value, std::nullopt);
  EXPECT_EQ(metric_of({5, second, second}, {0, second, second}).note, "it divides by a count of 0");
}

TEST_F(MetricLines, CoresOfTwoSocketsStayApart) {
  std::vector<Reading> readings;
  for (int cpu = 0; cpu < 8; ++cpu) {
    const int socket = cpu / 2 % 2;
    machine_.describe_cpus(fmt::format("cpu{}/topology/physical_package_id", cpu), std::to_string(socket));
    machine_.describe_cpus(fmt::format("cpu{}/topology/core_id", cpu), std::to_string(cpu % 2));
    machine_.describe_cpus(fmt::format("cpu{}/node{}/cpulist", cpu, 1 - socket), "");
    readings.push_back({0, {.cpu = cpu}, {10'000 * static_cast<uint64_t>(cpu), second, second}});
    readings.push_back({1, {.cpu = cpu}, {100'000, second, second}});
  }
  const auto printed = [&](CpuGroups groups) {
    CounterTable table = table_of(readings, groups);
    keep_only_metrics(table);
    Output output;
    counters::separated_stat_writer(output, ",")->write_table(table, {});
    return output.text();
  };
  EXPECT_EQ(printed(CpuGroups::cores),
            "S0-D0-C0,2,,,,,100.00,20,% backend_bound\nS0-D0-C1,2,,,,,100.00,30,% backend_bound\n"
            "S1-D0-C0,2,,,,,100.00,40,% backend_bound\nS1-D0-C1,2,,,,,100.00,50,% backend_bound\n");
  EXPECT_EQ(printed(CpuGroups::sockets), "S0,4,,,,,100.00,25,% backend_bound\nS1,4,,,,,100.00,45,% backend_bound\n");
  EXPECT_EQ(printed(CpuGroups::nodes), "N0,4,,,,,100.00,45,% backend_bound\nN1,4,,,,,100.00,25,% backend_bound\n");
}

}  // namespace
}  // namespace scorch::counting
