// What scorch says of real recordings whose faults are known by construction.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/programs.h"

namespace scorch::test {
namespace {

class Warnings : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_SAMPLING(); }

  Finished attempt(const Arguments& arguments) const { return run(scorch(arguments), {.folder = folder_.path()}); }
  std::string tool(const Arguments& command) const { return output_of(command, {.folder = folder_.path()}); }
  nlohmann::json json_of(Arguments arguments) const {
    arguments.insert(arguments.end(), {"--format", "json"});
    return nlohmann::json::parse(tool(scorch(arguments)));
  }
  std::string warnings_of(const Arguments& arguments) const { return json_of(arguments)["warnings"].dump(); }

  void record(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"record", "-e", "cpu-clock:u"});
    tool(scorch(arguments));
  }

  std::set<std::string> symbols_with(Arguments filters) const {
    filters.insert(filters.begin(), {"report", "--no-children", "--sort", "symbol, dso,"});
    std::set<std::string> symbols;
    const nlohmann::json report = json_of(filters);
    for (const nlohmann::json& row : report["events"][0]["rows"]) {
      symbols.insert(row["symbol"].get<std::string>());
    }
    return symbols;
  }

  ScratchFolder folder_;
};

TEST_F(Warnings, ListsMayHaveSpacesAndEachUnmatchedItemIsNamedInEveryView) {
  record({build_workload(folder_, "shares.c"), "100"});
  EXPECT_THAT(
      symbols_with({"-S", "half, fifth,", "--level", " user, ", "--event", "cpu-clock,", "--time", "0%-50%, 50%-100%"}),
      testing::ElementsAre("fifth", "half"));
  EXPECT_THAT(warnings_of({"report", "-S", "half, fifth"}), testing::Not(testing::HasSubstr("matches")));

  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"-S", "half, map<int, int>::at"}, "matches the function 'map<int, int>::at'"},
      {{"-c", "shares, absent"}, "matches the thread name 'absent'"},
      {{"-d", "absent.so, shares"}, "matches the binary 'absent.so'"},
      {{"--pid", "1, "}, "matches the process 1."},
      {{"--level", "user, guest"}, "matches the level 'guest'"},
      {{"--time", "0.1, 0.2"}, "matches the time 0.1,0.2"},
  };
  for (const auto& [filter, warning] : cases) {
    const auto with_filter = [&filter = filter](Arguments command) {
      command.insert(command.end(), filter.begin(), filter.end());
      return command;
    };
    EXPECT_THAT(warnings_of(with_filter({"report"})), testing::HasSubstr(warning));
    for (const Arguments& view : {Arguments{"script"}, Arguments{"export", "--format", "folded"},
                                  Arguments{"diff", "perf.data", "perf.data"}}) {
      EXPECT_THAT(attempt(with_filter(view)).err, testing::HasSubstr(warning)) << view[0];
    }
  }
  const std::string only = warnings_of({"report", "--only", "symbol=half", "--only", "symbol=absent"});
  EXPECT_THAT(only, testing::HasSubstr("matches 'symbol=absent'"));
  EXPECT_THAT(only, testing::Not(testing::HasSubstr("half")));
}

TEST_F(Warnings, DiffAcceptsANameThatOnlyOneSideHas) {
  record({"-o", "old.data", build_workload(folder_, "shares.c"), "100"});
  record({"-o", "new.data", build_workload(folder_, "short_threads.c", {"-pthread"}), "20000", "1"});
  EXPECT_THAT(warnings_of({"diff", "old.data", "new.data", "-S", "half, steady"}),
              testing::Not(testing::HasSubstr("matches")));
}

TEST_F(Warnings, DiffTakesSeveralRunsASide) {
  const std::string program = build_workload(folder_, "short_threads.c", {"-pthread"});
  for (const char* number : {"1", "2", "3", "4"}) {
    record({"-F", "4000", "-o", fmt::format("old{}.data", number), program, "10000", "1"});
    record({"-F", "4000", "-o", fmt::format("new{}.data", number), program, "60000", "1"});
  }
  const nlohmann::json same =
      json_of({"diff", "--before", "old1.data, old2.data", "--after", "old3.data", "--after", "old4.data"});
  EXPECT_EQ(same["before_runs"], 2);
  EXPECT_EQ(same["after_runs"], 2);
  EXPECT_EQ(same["total"]["significant"], false);
  const Finished slower = attempt({"diff", "--fail-above", "5", "--before", "old*.data", "--after", "new*.data"});
  EXPECT_EQ(slower.status, 3);
  EXPECT_THAT(slower.out, testing::HasSubstr("mean of 4 runs"));
  EXPECT_THAT(warnings_of({"diff", "old1.data", "new1.data"}), testing::HasSubstr("moved together"));

  EXPECT_EQ(attempt({"diff", "--before", "old*.data"}).status, 2);
  EXPECT_EQ(attempt({"diff", "--before", "old1.data,./old1.data", "--after", "new1.data"}).status, 2);
  EXPECT_EQ(attempt({"diff", "--before", "old1.data", "old2.data", "--after", "new1.data"}).status, 2);
  EXPECT_EQ(attempt({"diff", "--before", "old*.data", "--after", "new1.data", "-o", "diff.html"}).status, 2);
  EXPECT_THAT(attempt({"diff", "--before", "absent*", "--after", "new1.data"}).err, testing::HasSubstr("absent*"));
}

TEST_F(Warnings, ThreadsThatLiveForAboutOnePeriodAreReported) {
  const std::string program = build_workload(folder_, "short_threads.c", {"-pthread"});
  record({"--no-bpf", "-F", "1000", program, "800", "200"});
  EXPECT_THAT(warnings_of({"report"}), testing::HasSubstr("201 threads ended"));
  record({"--no-bpf", "-F", "1000", program, "150000", "1"});
  EXPECT_THAT(warnings_of({"report"}), testing::Not(testing::HasSubstr("threads ended")));
}

TEST_F(Warnings, CodeWithoutUnwindRulesIsNotToldToCopyMore) {
  record({"--call-graph", "dwarf,16384",
          build_workload(folder_, "never_returns.c", {"-g0", "-fno-asynchronous-unwind-tables"})});
  const std::string warnings = warnings_of({"report", "--children"});
  EXPECT_THAT(warnings, testing::HasSubstr("most often in never_returns"));
  EXPECT_THAT(warnings, testing::Not(testing::HasSubstr("65528")));
}

TEST_F(Warnings, JavaIsToldToPreserveItsFramePointer) {
  SKIP_WITHOUT_PROGRAM("javac");
  tool({"javac", "-d", ".", source_path("tests/workloads/NestedCalls.java")});
  const std::string advice = "Java code[^\"]*run java with -XX:\\+PreserveFramePointer";
  record({"--no-runtimes", "java", "NestedCalls", "300"});
  EXPECT_THAT(warnings_of({"report", "--children"}), testing::ContainsRegex(advice));
  record({"--no-runtimes", "java", "-XX:+PreserveFramePointer", "NestedCalls", "300"});
  EXPECT_THAT(warnings_of({"report", "--children"}), testing::Not(testing::ContainsRegex("[1-9][0-9]% of stacks")));
}

TEST_F(Warnings, ExportsKeepTheRateAndTheMeaningOfEachEvent) {
  const std::string program = build_workload(folder_, "shares.c");
  record({"-e", "page-faults:u", "-F", "250", program, "400"});
  const nlohmann::json clock = nlohmann::json::parse(tool(scorch({"export", "--format", "firefox"})));
  EXPECT_EQ(clock["meta"]["interval"], 4);
  EXPECT_TRUE(clock["threads"][0]["samples"].contains("threadCPUDelta"));
  const nlohmann::json faults =
      nlohmann::json::parse(tool(scorch({"export", "--format", "firefox", "--event", "page-faults"})));
  EXPECT_EQ(faults["meta"]["interval"], 4);
  EXPECT_FALSE(faults["threads"][0]["samples"].contains("threadCPUDelta"));

  SKIP_WITHOUT_PROGRAM("gprof");
  tool(scorch({"pmcstat", "-R", "perf.data", "-g"}));
  const std::string flat = tool({"gprof", "-b", "-p", program, "cpu-clock:u/shares.gmon"});
  const size_t line = flat.rfind('\n', flat.find(" half"));
  double percent = 0;
  double seconds = 0;
  std::istringstream(flat.substr(line)) >> percent >> seconds;
  const nlohmann::json half = json_of({"report", "--no-children", "-S", "half"})["events"][0];
  EXPECT_NEAR(seconds, half["period"].get<double>() / 1e9, 0.01) << flat;

  SKIP_WITHOUT_PROGRAM("go");
  tool(scorch({"export", "--plain-types", "-o", "out.pb.gz"}));
  EXPECT_THAT(
      output_of({"go", "tool", "pprof", "-symbolize=none", "-raw", folder_ / "out.pb.gz"}),
      testing::HasSubstr("cpu_clock_u_samples/count cpu_clock_u/nanoseconds[dflt] page_faults_u_samples/count"));
}

}  // namespace
}  // namespace scorch::test
