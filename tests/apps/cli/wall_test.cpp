// `record --wall` and its views, on programs whose waits are known by construction.
#include <unistd.h>

#include <sstream>

#include "apps/cli/record_fixture.h"
#include "base/quantities.h"

namespace scorch::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::DoubleNear;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

class Wall : public RecordScenes {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    build_workload(folder_, "wait_scenes.c", {"-pthread"});
  }

  json view(const std::string& flags) const { return json::parse(succeed("report --format json " + flags)); }

  /// The milliseconds of each row of the one event that has any, by the row's values joined with spaces.
  std::map<std::string, double> times(const std::string& keys, const std::string& flags) const {
    std::map<std::string, double> found;
    const json report = view("--sort " + keys + " " + flags);
    for (const json& event : report["events"]) {
      for (const json& row : event["rows"]) {
        std::vector<std::string> values;
        for (const std::string_view key : split(keys, ',')) {
          values.push_back(row[std::string(key)]);
        }
        found[fmt::format("{}", fmt::join(values, " "))] += row["period"].get<double>() / 1e6;
      }
    }
    return found;
  }
};

enum class Way : uint8_t { bpf, kernel_samples, no_root };

class WallEachWay : public Wall, public testing::WithParamInterface<Way> {
 protected:
  void SetUp() override {
    Wall::SetUp();
    if (IsSkipped()) return;
    if (GetParam() == Way::bpf) SKIP_WITHOUT(bpf_sampling());
    if (GetParam() == Way::kernel_samples) SKIP_WITHOUT_KERNEL_SAMPLING();
    if (GetParam() != Way::no_root) return;
    SKIP_WITHOUT(root());
    SKIP_WITHOUT(perf_event_paranoid(2));
    SKIP_WITHOUT_PROGRAM("setpriv");
    // Another user may not be able to reach the build folder.
    std::filesystem::copy_file(scorch({}).front(), folder_ / "scorch");
    std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
  }

  Finished record(const Arguments& target) const {
    // Locked memory is a pool for each user, so each test takes a user of its own.
    Arguments line = words_of(
        fmt::format("setpriv --reuid={0} --regid={0} --clear-groups ./scorch record", 30'000 + getpid() % 30'000));
    if (GetParam() != Way::no_root) line = scorch({"record", GetParam() == Way::bpf ? "--bpf" : "--no-bpf"});
    line.emplace_back("--wall");
    line.insert(line.end(), target.begin(), target.end());
    Finished finished = run(line, here());
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished;
  }
};

TEST_P(WallEachWay, TheThreeStatesAddUpToTheThreadsOwnClocks) {
  double lived = 0;
  double ran = 0;
  std::istringstream(record(words_of("./wait_scenes crowd")).out) >> lived >> ran;
  auto states = times("state", "--event wall --comms crowd");
  // A thread also lives, runnable, before it first reads the clock. A virtual machine's host can add to running time.
  EXPECT_THAT(states["running"] + states["runnable"] + states["blocked"],
              AllOf(Ge(lived / 1e3 * 0.97), Le(lived / 1e3 * 1.3)));
  EXPECT_GE(states["running"], ran / 1e3 * 0.95);
  EXPECT_GE(states["blocked"], 299);
  EXPECT_GE(states["runnable"], 600);
  EXPECT_GE(times("state,caller", "--event wall")["running work"], states["running"] * 0.9);
}

TEST_P(WallEachWay, EachLongWaitHasItsKindAndItsCaller) {
  const Finished finished = record(words_of("./wait_scenes kinds"));
  auto waits = times("kind,call,caller", "--event off-cpu");
  // Only the wake-up tells what a thread in poll was waiting for.
  const std::string polled = GetParam() == Way::bpf ? "network poll in_poll" : "poll poll in_poll";
  for (const std::string& wait : {polled,
                                  {"pipe read on_pipe"},
                                  {"network read on_socket"},
                                  {"child wait4 on_child"},
                                  {"lock pthread_mutex_lock victim"},
                                  {"sleep usleep nap"}}) {
    EXPECT_GE(waits[wait], 100) << wait << testing::PrintToString(waits);
  }
  EXPECT_EQ(finished.err.find("sudo adds every wait's stack") != std::string::npos, GetParam() == Way::no_root);
}

TEST_P(WallEachWay, AThreadThatExecsIsNotCountedTwice) {
  record(words_of("./wait_scenes exec"));
  auto states = times("state", "--event wall");
  EXPECT_THAT(states["blocked"], AllOf(Ge(299), Le(550)));
  EXPECT_LE(states["running"], 150);
}

TEST_P(WallEachWay, ShortWaitsAreSampledAndLongOnesAllKept) {
  const double lived = std::stod(record(words_of("./wait_scenes ping-pong 50000")).out) / 1e3;
  const json report = view("--sort caller --event off-cpu");
  EXPECT_EQ(report["lost"], 0);
  for (const json& thread : report["overview"]["threads"]) {
    EXPECT_THAT(thread["total"].get<double>() / 1e6, AllOf(Ge(lived * 0.97), Le(lived + 300)));
  }
  size_t kept = 0;
  size_t long_ones = 0;
  const std::string samples = succeed("script --event off-cpu --format json");
  for (const std::string_view line : split(trimmed(samples), '\n')) {
    ++kept;
    long_ones += json::parse(line)["wait"]["length"] > 9'000'000 ? 1 : 0;
  }
  // The child's five naps, and as many waits of the parent, unless that was preempted instead.
  EXPECT_GE(long_ones, 5U);
  EXPECT_LT(kept, report["events"][1]["samples"].get<size_t>() / 2);
  if (GetParam() == Way::bpf) {
    auto callers = times("caller", "--event off-cpu");
    EXPECT_GE(callers["nap"], 49);
    EXPECT_GE(callers["seldom"], 20);
  }
}

TEST_P(WallEachWay, TheCriticalPathLeavesOutWhatRanBeside) {
  // An exec blocks for a moment, and a program that starts at the same time could be taken for its waker.
  record({"sh", "-c",
          "./wait_scenes work 400 & { sleep 0.1; ./wait_scenes work 100; } & wait; ./wait_scenes nap 200; "
          "./wait_scenes work 101"});
  auto path = times("cmdline,state", "--critical-path");
  EXPECT_GE(path["./wait_scenes work 400 running"], 380);
  EXPECT_GE(path["./wait_scenes nap 200 blocked"], 199);
  EXPECT_GE(path["./wait_scenes work 101 running"], 90);
  EXPECT_EQ(path["./wait_scenes work 100 running"], 0);
  const bool says_it_guessed =
      view("--critical-path")["warnings"].dump().find("had to be guessed") != std::string::npos;
  EXPECT_EQ(says_it_guessed, GetParam() != Way::bpf);
}

std::string name_of_way(const testing::TestParamInfo<Way>& way) {
  constexpr std::array names{"Bpf", "KernelSamples", "NoRoot"};
  return names[raw(way.param)];
}

INSTANTIATE_TEST_SUITE_P(Ways, WallEachWay, testing::Values(Way::bpf, Way::kernel_samples, Way::no_root), name_of_way);

TEST_F(Wall, AThreadThatHungBeforeAttachingIsThereWithItsStack) {
  SKIP_WITHOUT(root());
  const Running target({"./wait_scenes", "stuck"}, here());
  wait_for_file("stuck");
  for (const char* way : {"", "--no-bpf "}) {
    succeed(fmt::format("record --wall {}-p {} --duration 0.5", way, target.pid()));
    EXPECT_THAT(times("kind,caller", "--event off-cpu")["lock victim"], DoubleNear(500, 0.01)) << way;
  }
}

/// Among so many timers, a kernel that leaves out wake-ups does so a few times.
TEST_F(Wall, NoSleepOfManyCountsAsRunningOrRunnable) {
  SKIP_WITHOUT(bpf_sampling());
  const auto longest_awake = [this] {
    const json threads = view("-i perf.data")["overview"]["threads"];
    // The first sleepers may be gone before a slow machine has attached.
    EXPECT_GE(threads.size(), 100U);
    double longest = 0;
    for (const json& thread : threads) {
      if (thread["tid"] == thread["pid"]) continue;
      longest = std::max(longest, (thread["total"].get<double>() - thread["blocked"].get<double>()) / 1e6);
    }
    return longest;
  };
  const Running target({"./wait_scenes", "dormitory", "2000"}, here());
  wait_for_file("asleep");
  succeed(fmt::format("record --wall --bpf -p {}", target.pid()));
  EXPECT_LT(longest_awake(), 700);
  succeed("record --wall --bpf ./wait_scenes dormitory 800");
  EXPECT_LT(longest_awake(), 700);
  // Most of them were written in parts, and each still counts as one wait.
  const json naps = view("--sort caller --event off-cpu")["overview"]["waits"][0];
  EXPECT_EQ(naps["caller"], "nap");
  EXPECT_THAT(naps["count"], AllOf(Ge(780), Le(820)));
}

/// Some of the timers interrupt the copying of another sleeper's stack.
TEST_F(Wall, ATimersWakeUpIsNeverThatOfTheThreadThatItInterrupts) {
  SKIP_WITHOUT(bpf_sampling());
  succeed("record --wall --bpf ./wait_scenes fidget");
  auto wakers = times("kind,waker", "--event off-cpu");
  EXPECT_GT(wakers["sleep [timer]"], 0);
  EXPECT_EQ(wakers["sleep fidget"], 0);
}

TEST_F(Wall, WakersPutTheHolderOfALockFirst) {
  SKIP_WITHOUT(bpf_sampling());
  succeed("record --wall ./wait_scenes lock");
  const json first = view("--wakers")["overview"]["wakers"][0];
  EXPECT_EQ(first["caller"], "holder");
  EXPECT_EQ(first["waiter"], "victim");
  EXPECT_EQ(first["total"].get<double>() / 1e6, times("caller", "--event off-cpu")["victim"]);
  EXPECT_GE(times("kind,waker", "--event off-cpu")["sleep [timer]"], 299);
  // A filter goes by the thread that waited.
  EXPECT_THAT(succeed("export --format folded --wakers --comms victim"),
              testing::ContainsRegex(";main;holder;.*futex_wake.* [0-9]{9}"));
}

TEST_F(Wall, IdsAreThoseOfTheRecordersNamespace) {
  SKIP_WITHOUT(bpf_sampling());
  SKIP_WITHOUT(pid_namespaces());
  Arguments command = scorch(words_of("record --bpf --wall ./wait_scenes lock"));
  command.insert(command.begin(), {"unshare", "--pid", "--mount-proc", "--fork"});
  output_of(command, here());
  EXPECT_GE(times("comm,caller,waker", "--event off-cpu")["victim victim wait_scenes"], 200);
}

TEST_F(Wall, TheRangeOfALongWaitCanBePasted) {
  succeed("record --wall ./wait_scenes nap 300");
  const std::string text = succeed("report --stdio --time 0,");
  EXPECT_THAT(text, testing::StartsWith("# Where each thread's time went"));
  const json longest = view("-i perf.data")["overview"]["longest"][0];
  EXPECT_EQ(longest["caller"], "nap");
  const auto start = longest["start"].get<double>() / 1e9;
  const auto inside =
      times("state,caller", fmt::format("--event wall --time {:.6f},{:.6f}", start + 0.1, start + 0.15));
  EXPECT_THAT(inside, testing::ElementsAre(testing::Pair("blocked nap", DoubleNear(50, 0.002))));
}

TEST_F(Wall, FoldedStacksWeighTimeExceptThoseOfOffCpu) {
  succeed("record --off-cpu ./wait_scenes nap 300");
  EXPECT_THAT(succeed("export --format folded --event wall"), testing::ContainsRegex(";nap;usleep;.* [0-9]{9,}\n"));
  const Finished counted = attempt("export --format folded --event off-cpu");
  EXPECT_THAT(counted.out, testing::ContainsRegex(";nap;usleep;.* 1\n"));
  EXPECT_THAT(counted.err, HasSubstr("count switches"));
  const json report = view("-i perf.data");
  ASSERT_EQ(report["events"].size(), 3U);
  EXPECT_EQ(report["events"][2]["name"], "runnable");
}

TEST_F(Wall, PerfReadsTheSameTotals) {
  SKIP_WITHOUT_PROGRAM("perf");
  succeed("record --wall ./wait_scenes kinds");
  const std::string perfs = output_of(words_of("perf report --stdio -g none"), here());
  const json report = view("-i perf.data");
  for (const json& event : {report["events"][1], report["events"][2]}) {
    EXPECT_THAT(perfs, HasSubstr(fmt::format("'{}'\n# Event count (approx.): {}\n", event["name"].get<std::string>(),
                                             event["period"].get<uint64_t>())));
  }
}

TEST_F(Wall, SwitchEventsPrintAsInPerfAndGiveStates) {
  SKIP_WITHOUT(perf_6_1());
  succeed("record --switch-events -e page-faults:u -c 1000000 ./wait_scenes nap 100");
  const std::string printed = succeed("script --show-switch-events");
  EXPECT_THAT(printed, HasSubstr("PERF_RECORD_SWITCH OUT"));
  EXPECT_EQ(printed, output_of(words_of("perf script --show-switch-events"), here()));
  EXPECT_GE(times("state", "--event wall")["blocked"], 99);
  EXPECT_EQ(view("-i perf.data")["events"].size(), 1U);
  EXPECT_THAT(attempt("report --wakers").err, HasSubstr("has no wake-ups"));
}

TEST_F(Wall, PerfsSchedulerEventsGiveWaitsAndWakers) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT(tracefs());
  output_of(with_tracefs(words_of("perf record -N --call-graph dwarf --switch-events -e "
                                  "sched:sched_switch,sched:sched_waking ./wait_scenes lock")),
            here());
  const double waited = times("kind,caller", "--event off-cpu")["lock victim"];
  EXPECT_GE(waited, 200);
  EXPECT_EQ(times("caller,waiter", "--wakers")["holder victim"], waited);
}

TEST_F(Wall, ViewsOfWaitsSayWhenARecordingHasNone) {
  succeed("record ./wait_scenes work 20");
  for (const char* flag : {"--wakers", "--critical-path"}) {
    const Finished finished = attempt(fmt::format("report {}", flag));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("Record with --wall"));
  }
}

TEST_F(Wall, ScriptShowsAWaitInEveryRangeThatItReachesInto) {
  succeed("record --wall --no-cmdline ./wait_scenes nap 200 a-secret");
  const Timestamp start = view("-i perf.data")["overview"]["longest"][0]["start"];
  const std::string range = fmt::format("{},{}", timestamp_text(start + 1'000'000), timestamp_text(start + 2'000'000));
  EXPECT_THAT(succeed("script --time " + range), HasSubstr("off-cpu"));
  EXPECT_THAT(succeed("report --header-only"), testing::Not(HasSubstr("a-secret")));
  succeed("diff --critical-path perf.data perf.data");
}

TEST_F(Wall, AStallWritesTheLastStretchAndAnIdleThreadDoesNot) {
  const Finished finished = attempt("record --last 10s --on-wait 40ms ./wait_scenes stall 4500");
  std::vector<std::string> dumps;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (const std::string name = entry.path().filename(); name.starts_with("perf.data.2")) dumps.push_back(name);
  }
  ASSERT_EQ(dumps.size(), 1U) << finished.err;
  EXPECT_GE(times("calledfrom", "--event off-cpu -i " + dumps[0])["flush_log < stall < main"], 49);
}

TEST_F(Wall, TopShowsAThreadThatStaysBlocked) {
  const std::string screen = succeed("top --wall --stdio -d 0.5 --iterations 3 ./wait_scenes stuck");
  EXPECT_THAT(screen, testing::ContainsRegex("blocked: lock +victim > pthread_mutex_lock"));
}

}  // namespace
}  // namespace scorch::test
