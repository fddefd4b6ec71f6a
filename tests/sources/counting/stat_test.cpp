// `scorch stat` and its engine on programs whose counts are known.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>

#include "base/text.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/event_parser.h"
#include "sources/counting/counter_set.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

constexpr uint64_t family_writes = 1000 + 200 + 30 + 4 + 5000 + 600;

Arguments joined(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Arguments stat_line(const Arguments& arguments) {
  return scorch(joined({"stat", "--format", "json", "-o", "-"}, arguments));
}

json stat_json(const Arguments& arguments) {
  return json::parse(output_of(stat_line(arguments)));
}

uint64_t perf_count(const Arguments& arguments) {
  return std::stoull(run(joined({"perf", "stat", "-x,"}, arguments)).err);
}

class WatchedWrites : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT(breakpoints());
    program_ = build_workload(folder_, "watched_writes.c", {"-no-pie", "-pthread"});
    writes_ = "mem:" + output_of({program_}) + ":w:u";
  }

  /// Returns once the program has its second thread. Both then wait for `count_two_threads`.
  const Running& start_two_threads(const Arguments& prefix = {}) {
    const std::string fifo = folder_ / "gate";
    unlink(fifo.c_str());
    EXPECT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    target_.emplace(joined(prefix, {program_, "threads", fifo}));
    gate_ = must(open_file(fifo, O_WRONLY));
    return *target_;
  }
  /// The command opens the gate, and keeps counting going until the target is done.
  json count_two_threads(const Arguments& options) {
    const Arguments rest{"-e", writes_, "sh", "-c", "echo >$0; exec sleep 60", folder_ / "gate"};
    return stat_json(joined(options, rest))["counters"];
  }

  ScratchFolder folder_;
  std::string program_;
  std::string writes_;
  std::optional<Running> target_;
  FileDescriptor gate_;
};

TEST_F(WatchedWrites, CountsAreExactAndPerfs) {
  EXPECT_EQ(stat_json({"-e", "{task-clock," + writes_ + "}", program_, "family"})["counters"][1]["value"],
            family_writes);
  EXPECT_EQ(stat_json({"-i", "-e", writes_, program_, "family"})["counters"][0]["value"], 1000);
  const json repeated = stat_json({"-r", "3", "-e", writes_, program_, "bursts"});
  EXPECT_EQ(repeated["runs"], 3);
  EXPECT_EQ(repeated["counters"][0]["value"], 70);
  EXPECT_EQ(repeated["counters"][0]["spread"], 0);

  SKIP_WITHOUT_PROGRAM("perf");
  EXPECT_EQ(perf_count({"-e", writes_, program_, "family"}), family_writes);
  const Arguments faults{"-e", "page-faults:u", program_, "pages", "3000"};
  // Where the libraries land moves a few faults.
  EXPECT_NEAR(stat_json(faults)["counters"][0]["value"].get<double>(), static_cast<double>(perf_count(faults)), 15);
}

TEST_F(WatchedWrites, EachProcessIsCountedAtItsExit) {
  SKIP_WITHOUT(kernel_since(6, 19));  // Counts at exits were missing before.
  const json answer = stat_json({"--per-process", "-e", writes_ + ",task-clock", program_, "family"});
  std::vector<std::pair<std::string, uint64_t>> counts;
  uint64_t time = 0;
  for (const json& task : answer["tasks"]) {
    if (task["event"] == writes_) counts.emplace_back(task["comm"], task["value"]);
    if (task["event"] != writes_) time += task["value"].get<uint64_t>();
  }
  EXPECT_THAT(counts, UnorderedElementsAre(Pair("grandchild", 5000), Pair("child", 34), Pair("=second,\033[1m", 600),
                                           Pair(testing::StartsWith("watched"), 1200)));
  EXPECT_EQ(answer["counters"][0]["value"], family_writes);
  EXPECT_EQ(answer["counters"][1]["value"], time);
}

TEST_F(WatchedWrites, NamesStayTextInEveryFormat) {
  SKIP_WITHOUT(kernel_since(6, 19));  // Counts at exits were missing before.
  const auto printed = [&](const std::string& format) {
    return output_of(scorch({"stat", format, "-o-", "--per-process", "-e", writes_, program_, "family"}));
  };
  EXPECT_THAT(printed("--format=text"), testing::HasSubstr("=second,\\x1b[1m-"));
  EXPECT_THAT(printed("--format=csv"), testing::HasSubstr(",\"'=second,\\x1b[1m\","));
  EXPECT_THAT(printed("-x,"), testing::HasSubstr(",'=second_\\x1b[1m-"));
}

TEST_F(WatchedWrites, EachTimeSliceIsCounted) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  SKIP_WITHOUT(kernel_since(6, 19));  // Counts at exits were missing before.
  const Finished finished = run(stat_line({"--per-switch", "-e", writes_, program_, "bursts"}));
  ASSERT_EQ(finished.status, 0) << finished.err;
  // Preemption may split a burst, and a sleep that is over at once may join two. The sums hold regardless.
  std::map<std::string, std::vector<uint64_t>> slices;
  const json answer = json::parse(finished.out);
  for (const json& task : answer["tasks"]) {
    if (task["value"] != 0) slices[task["comm"] == "child" ? "child" : "main"].push_back(task["value"]);
  }
  EXPECT_EQ(std::accumulate(slices["main"].begin(), slices["main"].end(), uint64_t{0}), 10U);
  EXPECT_EQ(std::accumulate(slices["child"].begin(), slices["child"].end(), uint64_t{0}), 60U);
  EXPECT_GE(slices["main"].size(), 3U);
  EXPECT_GE(slices["child"].size(), 2U);
}

TEST_F(WatchedWrites, RunningThreadsAreCountedApart) {
  const Running& target = start_two_threads();
  std::vector<std::pair<bool, uint64_t>> counts;
  for (const json& counter : count_two_threads({"--per-thread", "-p", std::to_string(target.pid())})) {
    counts.emplace_back(counter["tid"] == target.pid(), counter["value"]);
  }
  EXPECT_THAT(counts, UnorderedElementsAre(Pair(true, 111), Pair(false, 222)));
}

TEST_F(WatchedWrites, OneThreadIsCountedAlone) {
  const std::string pid = std::to_string(start_two_threads().pid());
  const std::string second(trimmed(output_of({"sh", "-c", "ls /proc/$0/task | grep -vx $0", pid})));
  EXPECT_EQ(count_two_threads({"-t", second})[0]["value"], 222);
}

TEST_F(WatchedWrites, AProcessIsCountedOnTheChosenCpusOnly) {
  SKIP_WITHOUT_PROGRAM("taskset");
  const int home = sched_getcpu();
  const std::vector<int> cpus = kernel::online_cpus();
  for (const int cpu : {home, cpus.front() == home ? cpus.back() : cpus.front()}) {
    const std::string pid = std::to_string(start_two_threads({"taskset", "-c", std::to_string(home)}).pid());
    const json value = count_two_threads({"-p", pid, "-C", std::to_string(cpu)})[0]["value"];
    EXPECT_EQ(value.is_null() ? 0 : value.get<int>(), cpu == home ? 333 : 0);
  }
}

TEST_F(WatchedWrites, ExitsThatAreLostAtTheEndGetAWarning) {
  SKIP_WITHOUT(kernel_since(6, 19));  // Counts at exits were missing before.
  const json answer =
      stat_json({"--per-process", "-e", writes_, "sh", "-c", "kill -STOP $PPID; $0 crowd; kill -CONT $PPID", program_});
  EXPECT_EQ(answer["counters"][0]["value"], 3000);
  EXPECT_THAT(answer["warnings"].dump(), testing::HasSubstr("were lost"));
}

TEST_F(WatchedWrites, IntervalsAddUpOrAccumulate) {
  for (const bool cumulative : {false, true}) {
    const Arguments arguments{"-I", "2", "-e", writes_, "sh", "-c", "$0 bursts; sleep 0.05; $0 bursts", program_};
    const std::string lines = output_of(stat_line(cumulative ? joined({"--cumulative"}, arguments) : arguments));
    uint64_t total = 0;
    for (const std::string_view line : split(trimmed(lines), '\n')) {
      const json value = json::parse(line)["counters"][0]["value"];
      total = (cumulative ? 0 : total) + (value.is_null() ? 0 : value.get<uint64_t>());
    }
    EXPECT_EQ(total, 140U);
  }
}

TEST_F(WatchedWrites, EachEventOfTheEngineHasItsOwnTarget) {
  const kernel::Target family{.command = {program_, "family"}};
  const kernel::Target alone{.command = family.command, .inherit = false};
  const kernel::EventSpec event = must(kernel::parse_events(writes_)).at(0);
  const std::vector<counting::CounterRequest> requests{
      {.event = event, .target = family},
      {.event = event, .target = alone},
      {.event = event, .target = alone, .follows_threads = true, .at_exit = true}};
  const auto target_run = must(kernel::TargetRun::prepare(family));
  std::vector<uint64_t> exits;
  auto counters = must(counting::CounterSet::open(
      requests, target_run->command_pid(), [&](const counting::TaskCount& task) { exits.push_back(task.count.raw); }));
  counters.start();
  must(target_run->start());
  counters.wait(*target_run, kernel::TargetRun::Clock::time_point::max());
  const std::vector<counting::Count> sums = counters.sum_by_event(counters.finish());
  EXPECT_EQ(sums[0].raw, family_writes);
  EXPECT_EQ(sums[1].raw, 1000U);
  EXPECT_EQ(sums[2].raw, 1200U);
  EXPECT_THAT(exits, ElementsAre(1200));
}

TEST(Stat, CountsEachCpu) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  const json answer = stat_json({"-a", "-A", "-e", "cpu-clock", "--duration", "0.05"});
  std::vector<int> cpus;
  for (const json& counter : answer["counters"]) {
    cpus.push_back(counter["cpu"]);
    EXPECT_GE(counter["value"], 49'000'000);
  }
  EXPECT_EQ(cpus, kernel::online_cpus());
  const json chosen = stat_json({"-C", std::to_string(cpus.back()), "-A", "-e", "cpu-clock", "true"})["counters"];
  ASSERT_EQ(chosen.size(), 1U);
  EXPECT_EQ(chosen[0]["cpu"], cpus.back());
}

TEST(Stat, CountsACgroup) {
  SKIP_WITHOUT(cgroup_events());
  const json counter = stat_json({"-G", "/", "-e", "page-faults", "sh", "-c", "sleep 0.01"})["counters"][0];
  EXPECT_EQ(counter["cgroup"], "/");
  EXPECT_GT(counter["value"], 20);
}

/// Every task is in the root cgroup or below it, so its counters run all the time, and no longer.
TEST(Stat, CountsACgroupOnEachCpuWhateverItsClockSays) {
  SKIP_WITHOUT(cgroup_events());
  const json answer = stat_json({"-G", "/", "-A", "-e", "cpu-clock,cpu-clock", "--duration", "0.05"});
  ASSERT_EQ(answer["counters"].size(), 2 * kernel::online_cpus().size());
  for (const json& counter : answer["counters"]) {
    EXPECT_GE(counter["value"], 49'000'000) << counter;
    EXPECT_EQ(counter["raw"], counter["value"]);
    EXPECT_LE(counter["enabled"], 2 * counter["value"].get<double>()) << counter;
  }
}

TEST(Stat, StopsAfterTheIntervalsAskedFor) {
  SKIP_WITHOUT_SAMPLING();
  const std::string lines = output_of(stat_line({"-I", "5", "--interval-count", "3", "-e", "faults", "sleep", "60"}));
  EXPECT_EQ(split(trimmed(lines), '\n').size(), 3U);
}

TEST(Stat, PassesOnTheStatusAndSignals) {
  SKIP_WITHOUT_SAMPLING();
  EXPECT_EQ(run(scorch({"stat", "sh", "-c", "exit 7"})).status, 7);
  EXPECT_EQ(run(scorch({"stat", "sh", "-c", "kill -USR1 $$"})).status, 128 + SIGUSR1);
  EXPECT_EQ(run(scorch({"stat", "/no/such/program"})).status, 127);
  const Finished stopped = run(scorch({"stat", "-r", "50", "sh", "-c", "kill -TERM $PPID; exec sleep 60"}));
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  EXPECT_THAT(stopped.err, testing::HasSubstr("task-clock"));
  for (const char* wrong : {"-A", "--per-thread", "--cumulative", "-e{cs", "-r0"}) {
    EXPECT_EQ(run(scorch({"stat", wrong, "true"})).status, 2) << wrong;
  }
}

TEST(Stat, DataOnStandardErrorIsNotMixedWithWarnings) {
  SKIP_WITHOUT_SAMPLING();
  const std::string absent = "software/config=999/";
  EXPECT_EQ(run(scorch({"stat", "-x;", "-e", absent, "true"})).err, "<not supported>;;" + absent + ";0;100.00;;\n");
  EXPECT_EQ(json::parse(run(scorch({"stat", "--format=json", "-e", absent, "true"})).err)["warnings"].size(), 1U);
}

TEST(Stat, AnOrdinaryUserGetsUserLevelAndNoFalseZero) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("setpriv");
  SKIP_WITHOUT(perf_event_paranoid(2));
  const Arguments prefix =
      geteuid() == 0 ? Arguments{"setpriv", "--bounding-set=-all", "--inh-caps=-all"} : Arguments{};
  const json answer = json::parse(output_of(joined(prefix, stat_line({"--per-process", "-e", "faults,cs", "true"}))));
  EXPECT_EQ(answer["counters"][0]["event"], "faults:u");
  EXPECT_GT(answer["tasks"][0]["value"], 10);
  EXPECT_TRUE(answer["counters"][1]["value"].is_null());
  const json listed = json::parse(output_of(joined(prefix, scorch({"list", "--format=json", "page-faults"}))));
  EXPECT_EQ(listed["events"][0]["access"], "user-only");
}

TEST(Stat, CountsATracepoint) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  SKIP_WITHOUT(tracefs());
  const Arguments arguments{"-e", "sched:sched_process_f[o]rk", "sh", "-c", "/bin/true; /bin/true; /bin/true; :"};
  const json counter = json::parse(output_of(with_tracefs(stat_line(arguments))))["counters"][0];
  EXPECT_EQ(counter["event"], "sched:sched_process_fork");
  EXPECT_EQ(counter["value"], 3);
}

TEST(Stat, CountsInstructionsOnHardware) {
  SKIP_WITHOUT(hardware_counters());
  const json counter = stat_json({"-e", "instructions:u", "true"})["counters"][0];
  EXPECT_GT(counter["raw"], 1000);
}

}  // namespace
}  // namespace scorch::test
