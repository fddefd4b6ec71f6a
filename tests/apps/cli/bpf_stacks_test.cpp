// What sampling with BPF adds: stacks that one copy cannot hold, and threads that live less than a period.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "apps/cli/stacks_fixture.h"
#include "support/waiting.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class BpfStacks : public WholeStacks {
 protected:
  void SetUp() override { SKIP_WITHOUT(bpf_sampling()); }

  std::string deep() const { return build_workload(folder_, "deep_stacks.c", {"-pthread"}); }
  std::string short_threads() const { return build_workload(folder_, "short_threads.c", {"-pthread"}); }

  /// A FIFO on which a target can wait.
  std::string gate() const {
    output_of({"mkfifo", folder_ / "gate"});
    return folder_ / "gate";
  }

  static std::string descent(int depth) {
    std::string frames;
    for (int level = 0; level < depth; ++level) {
      frames += "descend;";
    }
    return frames + "hot";
  }

  /// Every sample in `hot` has exactly these callers right above it, and reaches a root.
  void expect_all_under(const std::string& callers, int depth) const {
    EXPECT_GE(samples_through("hot"), 100);
    EXPECT_EQ(samples_through(callers + ";" + descent(depth)), samples_through("hot"));
    for (const FoldedStack& stack : stacks_) {
      EXPECT_FALSE(stack.frames.starts_with(";[truncated];") && stack.frames.find(";hot;") != std::string::npos);
    }
  }

  /// Only samples in `hot` are sure to be at the full depth. One on the way down may be whole.
  void expect_all_truncated() const { expect_stacks("hot", R"(^;\[truncated\];)"); }

  nlohmann::json report(const std::string& key) const {
    return nlohmann::json::parse(output_of(scorch({"report", "-i", recording_, "-s", key, "--format", "json"})));
  }

  void expect_half_in_short_threads() const {
    const double in_tasks = samples_through("task");
    EXPECT_GE(in_tasks, 200);
    EXPECT_NEAR(in_tasks / (in_tasks + samples_through("steady")), 0.5, 0.1);
  }
};

TEST_F(BpfStacks, TheFirstLineSaysWhichWayAndAnOptionForcesEither) {
  const auto first_line = [&](const Arguments& options) {
    const std::string said = record({shapes(), "1"}, options);
    return said.substr(0, said.find('\n'));
  };
  EXPECT_THAT(first_line({}), testing::EndsWith("DWARF stacks, with BPF"));
  EXPECT_THAT(first_line({"--bpf"}), testing::EndsWith("DWARF stacks, with BPF"));
  EXPECT_THAT(first_line({"--no-bpf"}), testing::EndsWith("DWARF stacks, without BPF"));
}

TEST_F(BpfStacks, WithoutThePrivilegeItSamplesAsBeforeOrFailsIfForced) {
  SKIP_WITHOUT_PROGRAM("setpriv");
  const auto attempt = [&](const std::string& option) {
    return run({"setpriv", "--bounding-set=-bpf,-sys_admin", scorch({}).front(), "record", option, "-o", recording_,
                shapes(), "1"});
  };
  const Finished usual = attempt("-g");
  EXPECT_EQ(usual.status, 0);
  EXPECT_THAT(usual.err, HasSubstr("without BPF (it takes CAP_BPF and CAP_PERFMON)"));
  read_stacks();
  expect_callers("recurse;");

  const Finished forced = attempt("--bpf");
  EXPECT_EQ(forced.status, 1);
  EXPECT_THAT(forced.err, HasSubstr("cannot use BPF: it takes CAP_BPF and CAP_PERFMON"));
}

TEST_F(BpfStacks, TwoCallersOfAMegabyteKeepTheirShares) {
  record({deep(), "callers", "1000"});
  const double first = samples_through("main;two_callers;three_quarters;" + descent(1000));
  const double second = samples_through("main;two_callers;one_quarter;" + descent(1000));
  EXPECT_EQ(first + second, samples_through("hot"));
  EXPECT_NEAR(first / (first + second), 0.75, 0.07);
}

TEST_F(BpfStacks, InEveryKindOfThread) {
  const std::string program = deep();
  record({program, "thread", "1000"});
  expect_all_under("in_thread;descend_once", 1000);
  record({program, "child", "1000"});
  expect_all_under("in_child_of_thread;descend_once", 1000);
  record({program, "coroutine", "40"});
  expect_all_under("in_coroutine;descend_once", 40);
}

TEST_F(BpfStacks, UpToWhatARecordHolds) {
  record({deep(), "thread", "7500"}, {"-m", "32M"});
  expect_all_under("in_thread;descend_once", 7500);

  record({deep(), "thread", "9000"}, {"-m", "32M"});
  EXPECT_EQ(samples_through(descent(8000)), samples_through("hot"));
  expect_all_truncated();
  EXPECT_THAT(report("stack_end")["warnings"].dump(), HasSubstr("more frames than a record holds"));
}

TEST_F(BpfStacks, AStackBeyondTheRingIsMarkedAndExplained) {
  record({deep(), "plain", "1000"}, {"-m", "512K"});
  expect_all_truncated();
  EXPECT_THAT(report("stack_end")["warnings"].dump(), HasSubstr("larger ring, -m"));
}

TEST_F(BpfStacks, AcrossPagesThatWereNeverWritten) {
  record({deep(), "hole", "3"});
  expect_all_under("main;with_unused_buffer;descend_once", 3);
}

TEST_F(BpfStacks, FromASignalStackToTheInterruptedOne) {
  const std::string program = deep();
  record({program, "signal", "100"});
  expect_all_under("on_signal;descend_once", 100);
  EXPECT_GE(samples_through("main;signal_self"), samples_through("hot"));
  record({program, "signal-in-frame", "100"});
  expect_all_under("on_signal;descend_once", 100);
  EXPECT_GE(samples_through("main;with_signal_stack_in_frame;signal_self"), samples_through("hot"));
}

#ifdef __x86_64__
TEST_F(BpfStacks, ByARuleThatReadsTheRedZone) {
  record({deep(), "red-zone", "1"});
  expect_stacks("in_red_zone", from_main + "uses_red_zone;in_red_zone;$");
}
#endif

TEST_F(BpfStacks, AreTheSameAsTheKernelsCopyGivesWhereThatSuffices) {
  const std::string program = shapes();
  const auto stacks_of_hot = [&](const std::string& option) {
    record({program, "callback", "signal", "thread", "realign", "200"}, {option});
    std::set<std::string> found;
    for (const FoldedStack& stack : stacks_) {
      if (stack.frames.ends_with(";hot;")) found.insert(stack.frames);
    }
    return found;
  };
  const std::set<std::string> by_kernel = stacks_of_hot("--no-bpf");
  EXPECT_GE(by_kernel.size(), 5U);
  EXPECT_EQ(stacks_of_hot("--bpf"), by_kernel);
}

TEST_F(BpfStacks, DeepStacksGetFewerSamplesWithLargerPeriodsAndItSaysSo) {
  for (const Arguments& rate : {Arguments{"-F", "999"}, Arguments{"-c", "1000000"}}) {
    EXPECT_THAT(record({deep(), "depths", "1000"}, rate), HasSubstr("sampled less often"));
    EXPECT_NEAR(samples_through("deep_half") / samples_through("two_depths"), 0.5, 0.08);

    const auto total = [&](const std::string& function) {
      const auto found = nlohmann::json::parse(
          output_of(scorch({"report", "-i", recording_, "-s", "symbol", "--children", "--format", "json"})));
      EXPECT_THAT(found["warnings"].dump(), HasSubstr("sampled less often"));
      for (const nlohmann::json& row : found["events"][0]["rows"]) {
        if (row["symbol"] == function) return row;
      }
      return nlohmann::json();
    };
    const nlohmann::json deep_half = total("deep_half");
    const nlohmann::json shallow_half = total("shallow_half");
    EXPECT_LT(deep_half["total_samples"].get<double>(), shallow_half["total_samples"].get<double>() / 4);
    EXPECT_NEAR(deep_half["total_period"].get<double>() / shallow_half["total_period"].get<double>(), 1, 0.3);
  }
  EXPECT_THAT(record({deep(), "plain", "100"}), Not(HasSubstr("sampled less often")));
}

TEST_F(BpfStacks, FewerSamplesCountRightAfterAKillAndInGprof) {
  const std::string program = deep();
  // The recorder has written the program's samples within a second.
  run(scorch(
      {"record", "-e", "cpu-clock", "-o", recording_, "sh", "-c", "$0 depths 1000; sleep 3; kill -9 $PPID", program}));
  read_stacks();
  EXPECT_NEAR(samples_through("deep_half") / samples_through("two_depths"), 0.5, 0.1);

  SKIP_WITHOUT_PROGRAM("gprof");
  output_of(scorch({"export", "-i", recording_, "--format", "gmon", "-o", folder_ / "gmon.out"}));
  const std::string graph = output_of({"gprof", "--brief", "--graph", program, folder_ / "gmon.out"});
  std::smatch share;
  ASSERT_TRUE(std::regex_search(graph, share, std::regex(R"(\n\[\d+\] +([\d.]+) [^\n]* shallow_half )"))) << graph;
  EXPECT_NEAR(std::stod(share[1]), 50, 10);
}

TEST_F(BpfStacks, PerfReadsTheSameFrames) {
  SKIP_WITHOUT_PROGRAM("perf");
  record({deep(), "plain", "1000"});
  const auto count_frames = [&](Arguments command) {
    command.insert(command.end(), {"script", "-i", recording_, "--no-inline", "--max-stack", "2000", "-F", "ip,sym"});
    const std::string text = output_of(command, {.folder = folder_.path()});
    return std::ranges::count_if(split(text, '\n'), [](std::string_view line) { return line.ends_with(" descend"); });
  };
  EXPECT_GE(count_frames(scorch({})), 10'000);
  EXPECT_EQ(count_frames({"perf"}), count_frames(scorch({})));
}

TEST_F(BpfStacks, TheFirstSampleOfAProcessIsWhole) {
  // Each process spins for a fifth of a period.
  record({"sh", "-c", "for turn in $(seq 400); do $0 plain 100 0.0005; done", deep()});
  EXPECT_GE(samples_through("hot"), 30);
  EXPECT_EQ(samples_through("main;descend_once;" + descent(100)), samples_through("hot"));
}

TEST_F(BpfStacks, ACommandsFirstPeriodHasNoSampleAsWithoutBpf) {
  // The clocks start before the exec, so their first tick comes less than a period after it.
  const std::string program = deep();
  output_of(scorch({"record", "-e", "cpu-clock", "-c", "50000000", "-o", recording_, program, "plain", "1", "2"}));
  const std::string listing = output_of(scorch({"script", "-i", recording_, "-F", "time", "--show-task-events"}));
  const std::vector<std::string_view> lines = split(trimmed(listing), '\n');
  const auto is_exec = [](std::string_view line) { return line.find("exec") != std::string_view::npos; };
  const double start = std::stod(std::string(*std::ranges::find_if(lines, is_exec)));
  const auto sample = std::ranges::find_if(lines, [](std::string_view line) { return trimmed(line).ends_with(':'); });
  ASSERT_NE(sample, lines.end()) << listing;
  EXPECT_GE(std::stod(std::string(*sample)) - start, 0.05);
}

TEST_F(BpfStacks, ThreadsShorterThanAPeriodGetTheirShare) {
  const std::string program = short_threads();
  for (const std::string method : {"dwarf", "fp"}) {
    record({program, "200", "2500"}, {"--call-graph", method});
    EXPECT_THAT(report("comm")["warnings"].dump(), Not(HasSubstr("threads ended")));
    expect_half_in_short_threads();
  }
}

TEST_F(BpfStacks, AlsoInAProcessThatAlreadyRunsAndInNoOther) {
  Running target({"sh", "-c", "read word <$1; exec $0 200 2500", short_threads(), gate()});
  const Running bystander({deep(), "plain", "1", "1000"});
  const pid_t pid = target.pid();
  Running recorder(scorch({"record", "-e", "cpu-clock", "-o", recording_, "-p", std::to_string(pid)}));
  ASSERT_TRUE(wait_until([&] { return std::filesystem::exists(recording_); }));
  std::ofstream(folder_ / "gate") << "go\n";
  target.wait();
  EXPECT_EQ(recorder.wait().status, 0);
  read_stacks();
  expect_half_in_short_threads();
  const nlohmann::json rows = report("pid")["events"][0]["rows"];
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0]["pid"], pid);
}

TEST_F(BpfStacks, InNestedContainersAndFromInsideOne) {
  SKIP_WITHOUT(pid_namespaces());
  const std::string program = deep();
  const auto contained = [](const Arguments& command) {
    Arguments whole = {"unshare", "--pid", "--fork", "--mount-proc"};
    whole.insert(whole.end(), command.begin(), command.end());
    return whole;
  };
  const Arguments nested = contained(contained({program, "plain", "300"}));
  record(nested);
  expect_all_under("main;descend_once", 300);

  const Running outsider({short_threads(), "200", "1000000"});
  Arguments recorder = scorch({"record", "--bpf", "-o", recording_, "--"});
  recorder.insert(recorder.end(), nested.begin(), nested.end());
  output_of(contained(recorder));
  read_stacks();
  expect_all_under("main;descend_once", 300);
  EXPECT_EQ(report("pid")["events"][0]["rows"].dump().find("\"pid\":0"), std::string::npos);
}

TEST_F(BpfStacks, EverySampleThatFindsTheRingFullIsCounted) {
  SKIP_WITHOUT(breakpoints());
  // The program stops its recorder, so that the ring fills. Each of its writes is one sample.
  const std::string program = build_workload(folder_, "deep_stacks.c", {"-pthread", "-no-pie"});
  const std::string symbols = output_of({"nm", program});
  const std::string address = "0x" + symbols.substr(symbols.find(" B watched\n") - 16, 16);
  output_of(scorch({"record", "--bpf", "-e", "mem:" + address + ":w:u", "-o", recording_, program, "flood", "100"}));

  const nlohmann::json found = report("symbol");
  EXPECT_GT(found["lost"], 0);
  EXPECT_EQ(found["lost"].get<int>() + found["events"][0]["samples"].get<int>(), 1000);
  read_stacks();
  EXPECT_EQ(whole_share(), 1);
}

TEST_F(BpfStacks, NothingStaysLoadedAfterAKill) {
  SKIP_WITHOUT_PROGRAM("bpftool");
  const Running target({deep(), "plain", "1", "1000"});
  Running recorder(scorch({"record", "--bpf", "-o", recording_, "-p", std::to_string(target.pid())}));
  ASSERT_TRUE(wait_until([&] { return std::filesystem::exists(recording_); }));

  std::vector<Arguments> lookups;
  for (const auto& entry : std::filesystem::directory_iterator(fmt::format("/proc/{}/fdinfo", recorder.pid()))) {
    const std::string text = read_file(entry.path()).value_or("");
    std::smatch id;
    if (std::regex_search(text, id, std::regex("(prog|map)_id:\t(\\d+)"))) {
      lookups.push_back({"bpftool", id[1], "show", "id", id[2]});
    }
  }
  const auto is_loaded = [](const Arguments& lookup) { return run(lookup).status == 0; };
  EXPECT_EQ(std::ranges::count_if(lookups, is_loaded), 4);
  kill(recorder.pid(), SIGKILL);
  recorder.wait();
  EXPECT_TRUE(wait_until([&] { return std::ranges::none_of(lookups, is_loaded); }));
}

}  // namespace
}  // namespace scorch::test
