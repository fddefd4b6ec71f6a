// The shells here wait until their command line is in the file, so no test depends on how soon it is read.
#include <csignal>

#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

class CommandLines : public RecordScenes {
 protected:
  /// A shell that runs `then` once the file `gate` exists.
  static std::string script_until(const std::string& gate, const std::string& then) {
    return fmt::format("until [ -e {} ]; do sleep 0.02; done; {}", gate, then);
  }

  static Arguments recording(Arguments options, const Arguments& command) {
    options.insert(options.begin(), {"record", "-e", "page-faults:u", "-c", "1", "--call-graph", "none"});
    options.insert(options.end(), command.begin(), command.end());
    return scorch(std::move(options));
  }

  /// The values of `key` among the samples that pass `more`. None while there is no file yet.
  std::vector<nlohmann::json> values_of(const std::string& key, const std::string& file = "perf.data",
                                        Arguments more = {}) const {
    more.insert(more.begin(), {"report", "-i", file, "--sort", key, "--format", "json"});
    const Finished report = run(scorch(more), here());
    std::vector<nlohmann::json> values;
    if (report.status != 0) return values;
    const nlohmann::json parsed = nlohmann::json::parse(report.out);
    for (const nlohmann::json& event : parsed["events"]) {
      for (const nlohmann::json& row : event["rows"]) {
        values.push_back(row[key]);
      }
    }
    return values;
  }

  bool has(const std::string& line, const std::string& file = "perf.data") const {
    return std::ranges::count(values_of("cmdline", file), nlohmann::json(line)) > 0;
  }
  void open_gate_at(const std::string& line, const std::string& gate) {
    EXPECT_TRUE(wait_until([&] { return has(line); })) << line;
    folder_.write(gate, "");
  }
};

TEST_F(CommandLines, TwoExecsOfOneProcessAreTwoAndSurvivePacking) {
  const std::string second = script_until("two", ":");
  const std::string first = script_until("one", "exec sh -c \"$0\" second");
  Running recorder(recording({"--"}, {"sh", "-c", first, second}), here());
  const std::vector<std::string> lines = {"sh -c " + first + " " + second, "sh -c " + second + " second"};
  open_gate_at(lines[0], "one");
  open_gate_at(lines[1], "two");
  const pid_t recorder_pid = recorder.pid();
  ASSERT_EQ(recorder.wait().status, 0);

  succeed("pack -o packed.data");
  for (const std::string file : {"perf.data", "packed.data"}) {
    EXPECT_THAT(values_of("cmdline", file, {"--only", fmt::format("ppid={}", recorder_pid)}),
                testing::UnorderedElementsAre(lines[0], lines[1]));
  }
  // The page names each process by its last command line. No other export has any.
  EXPECT_THAT(succeed("export --format html"), testing::HasSubstr(lines[1]));
  EXPECT_THAT(succeed("export --format html --no-cmdline"), testing::Not(testing::HasSubstr("sleep 0.02")));
  for (const std::string format : {"svg", "folded", "callgrind", "firefox"}) {
    const Arguments words = {"export", "--format", format, "-o", "exported"};
    output_of(scorch(words), here());
    EXPECT_THAT(contents("exported"), testing::Not(testing::HasSubstr(lines[1]))) << format;
  }
  if (!is_available(needs::program("perf"))) return;
  const Finished perf = run({"perf", "script", "-F", "comm"}, here());
  EXPECT_EQ(perf.err, "");
  EXPECT_EQ(perf.out, succeed("script -F comm"));
}

TEST_F(CommandLines, AProcessThatRanBeforeHasItsOwnInEveryRotatedFile) {
  // Each subshell makes the shell itself take page faults.
  const std::string script = "touch ready; while :; do (sleep 0.02; :); done";
  const Running target({"sh", "-c", script}, here());
  wait_for_file("ready");
  Running recorder(recording({"--every", "1s", "-p", std::to_string(target.pid())}, {}), here());
  std::vector<std::string> files;
  ASSERT_TRUE(wait_until([&] {
    files.clear();
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
      if (entry.path().filename().string().starts_with("perf.data.2")) files.push_back(entry.path());
    }
    return files.size() > 3;
  }));
  kill(recorder.pid(), SIGINT);
  recorder.wait();
  std::ranges::sort(files);
  const Arguments only_target = {"--pid", std::to_string(target.pid())};
  for (const std::string& file : {files[0], files[1]}) {
    EXPECT_THAT(values_of("cmdline", file, only_target), testing::ElementsAre("sh -c " + script));
    EXPECT_THAT(values_of("ppid", file, only_target), testing::ElementsAre(getpid()));
  }
}

TEST_F(CommandLines, AreCutAndStayText) {
  const std::string script = script_until("gate", ":");
  const std::string start = "sh -c " + script + " \x1b[2J\n";
  Running recorder(recording({"--"}, {"sh", "-c", script, "\x1b[2J\n" + std::string(10'000, 'x')}), here());
  open_gate_at(start + std::string(4096 - start.size(), 'x') + "...", "gate");
  ASSERT_EQ(recorder.wait().status, 0);
  EXPECT_THAT(succeed("report --sort cmdline"), testing::HasSubstr(" \\x1b[2J"));
}

TEST_F(CommandLines, CanBeLeftOut) {
  output_of(recording({"--no-cmdline", "--"}, {"sh", "-c", "sleep 0.2; :"}), here());
  EXPECT_THAT(values_of("cmdline"), testing::UnorderedElementsAre("sh", "sleep"));
}

}  // namespace
}  // namespace scorch::test
