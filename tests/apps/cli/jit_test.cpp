#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/programs.h"

namespace scorch::cli {
namespace {

class JitCommandTest : public testing::Test {
 protected:
  /// The runtime's files are deleted afterwards, so every answer comes from the recording.
  void record(test::Arguments command) {
    command.insert(command.begin(), {"record", "-e", "cpu-clock:u", "-F", "2000"});
    output(command);
    const nlohmann::json processes = report("pid");
    for (const auto& row : processes["events"][0]["rows"]) {
      const int pid = row["pid"];
      std::filesystem::remove(fmt::format("/tmp/perf-{}.map", pid));
      std::filesystem::remove(folder_ / fmt::format("jit-{}.dump", pid));
    }
  }

  std::string output(const test::Arguments& arguments) const {
    return test::output_of(test::scorch(arguments), {.folder = folder_.path()});
  }

  nlohmann::json report(const std::string& keys) const {
    return nlohmann::json::parse(output({"report", "--sort", keys, "--no-children", "--format", "json"}));
  }

  /// Of the samples in generated code, those whose `key` matches.
  double share_of_jit(const std::string& key, const std::string& pattern) const {
    double matching = 0;
    double all = 0;
    const nlohmann::json answer = report("dso," + key);
    for (const auto& row : answer["events"][0]["rows"]) {
      if (!row["dso"].get<std::string>().starts_with("[JIT]")) continue;
      all += row["samples"].get<double>();
      if (testing::Value(row[key].get<std::string>(), testing::ContainsRegex(pattern))) {
        matching += row["samples"].get<double>();
      }
    }
    EXPECT_GT(all, 100);
    return matching / all;
  }

  const std::string script_ = test::source_path("tests/workloads/hot_loop.js");
  test::ScratchFolder folder_;
};

TEST_F(JitCommandTest, NamesNodesCodeFromItsPerfMap) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("node");
  record({"node", "--perf-basic-prof", script_, "250"});
  EXPECT_THAT(report("symbol")["warnings"].dump(), testing::Not(testing::HasSubstr("may belong to")));
  EXPECT_GT(share_of_jit("symbol", "hotLoop"), 0.8);
}

TEST_F(JitCommandTest, NamesNodesCodeAndLinesFromItsJitdump) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("node");
  record({"node", "--perf-prof", script_, "250"});
  EXPECT_GT(share_of_jit("symbol", "hotLoop"), 0.8);
  EXPECT_GT(share_of_jit("srcline", "^hot_loop.js:[34]$"), 0.8);
}

TEST_F(JitCommandTest, NamesNodesCodeFromAJitdumpInATimeNamespace) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("node");
  SKIP_WITHOUT(time_namespaces());
  record({"unshare", "--time", "--monotonic", "100000", "--fork", "node", "--perf-prof", script_, "250"});
  EXPECT_GT(share_of_jit("symbol", "hotLoop"), 0.8);
}

TEST_F(JitCommandTest, WarnsOfCodeThatAPerfMapNamesTwice) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("node");
  // An entry that spans all memory is put before those that node wrote.
  const std::string script = folder_.write("twice.js", fmt::format(R"(
      require("{}");
      const fs = require("fs"), map = `/tmp/perf-${{process.pid}}.map`, entries = fs.readFileSync(map);
      fs.unlinkSync(map);
      fs.writeFileSync(map, "0 ffffffffffff earlierCode\n" + entries);)",
                                                                   script_));
  record({"node", "--perf-basic-prof", script, "250"});
  EXPECT_GT(share_of_jit("symbol", "hotLoop"), 0.8);
  EXPECT_THAT(report("symbol")["warnings"].dump(),
              testing::ContainsRegex("hotLoop[^,]*, but may belong to earlierCode"));
}

TEST_F(JitCommandTest, NamesTheFlagThatNodeLacked) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("node");
  record({"--no-runtimes", "node", script_, "250"});
  EXPECT_EQ(share_of_jit("symbol", "hotLoop"), 0);
  EXPECT_THAT(report("symbol")["warnings"].dump(), testing::HasSubstr("Run node with --perf-basic-prof"));
}

TEST_F(JitCommandTest, NamesJavasCodeFromTheMapThatItWritesAtExit) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("javac");
  test::output_of(
      {"javac", "-J-XX:TieredStopAtLevel=1", "-d", folder_.path(), test::source_path("tests/workloads/HotLoop.java")});
  record({"--no-runtimes", "java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
          "-XX:+PreserveFramePointer", "-cp", ".", "HotLoop", "400"});
  EXPECT_GT(share_of_jit("symbol", "HotLoop.hotLoop"), 0.5);
}

}  // namespace
}  // namespace scorch::cli
