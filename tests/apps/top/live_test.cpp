// The scorch binary on a running workload: through a pipe, and on a terminal that tmux provides.
#include <gmock/gmock.h>

#include <chrono>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "apps/top/session.h"
#include "base/text.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/proc.h"
#include "support/programs.h"

namespace scorch::top {
namespace {

using testing::ContainsRegex;

class LiveTopTest : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    workload = test::build_workload(folder, "shares.c");
  }
  void TearDown() override {
    if (has_terminal) tmux({"kill-server"});
  }

  std::string tmux(test::Arguments arguments) {
    arguments.insert(arguments.begin(), {"tmux", "-u", "-f", "/dev/null", "-S", "socket"});
    return test::run(arguments, {.folder = folder.path(), .environment = {"LC_ALL=C.UTF-8"}}).out;
  }
  void open_terminal() {
    has_terminal = true;
    tmux({"new-session", "-d", "-x", "80", "-y", "24", "timeout --foreground 280 bash --norc"});
    tmux({"send-keys", "scorch() { '" + test::build_path("scorch") + "' \"$@\"; }; clear", "Enter"});
  }
  /// Presses keys, and waits until the screen holds `expected`.
  testing::AssertionResult after(test::Arguments keys, std::string_view expected) {
    keys.insert(keys.begin(), "send-keys");
    tmux(keys);
    std::string screen;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (std::chrono::steady_clock::now() < deadline) {
      screen = tmux({"capture-pane", "-p"});
      if (screen.find(expected) != std::string::npos) return testing::AssertionSuccess();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return testing::AssertionFailure() << "no '" << expected << "' in:\n" << screen;
  }
  std::string screen_modes() { return tmux({"display", "-p", "#{alternate_on} #{cursor_flag}"}); }

  test::ScratchFolder folder;
  std::string workload;
  bool has_terminal = false;
};

TEST_F(LiveTopTest, ClearedRefreshesAddUpToTheKnownShares) {
  const test::Finished top = test::run(test::scorch(
      {"top", "-e", "cpu-clock", "-z", "-d", "0.3", "--format", "json", "--", "sh", "-c", workload + " 1000; exit 3"}));
  EXPECT_EQ(top.status, 0);
  EXPECT_EQ(top.err, "scorch: sh has ended with status 3\n");
  std::map<std::string, double> milliseconds;
  const std::vector<std::string_view> lines = split(trimmed(top.out), '\n');
  for (const std::string_view line : lines) {
    const nlohmann::json refresh = nlohmann::json::parse(line);
    for (const nlohmann::json& row : refresh["events"][0]["rows"]) {
      milliseconds[row["symbol"]] += row["period"].get<double>() / 1e6;
    }
  }
  EXPECT_GE(lines.size(), 2U);
  const double all = milliseconds["half"] + milliseconds["three_tenths"] + milliseconds["fifth"];
  EXPECT_NEAR(all, 1000, 300);
  EXPECT_NEAR(milliseconds["half"] / all, 0.5, 0.08);
  EXPECT_NEAR(milliseconds["fifth"] / all, 0.2, 0.08);
}

TEST_F(LiveTopTest, AShortTargetShowsNoMoreSamplesASecondThanTheRate) {
  for (const char* milliseconds : {"1", "2", "5"}) {
    const std::string text =
        test::output_of(test::scorch({"top", "-e", "cpu-clock", "-F", "900", "--", workload, milliseconds}));
    EXPECT_THAT(text, ContainsRegex("^shares: [0-9]{1,3} samples/s"));
  }
}

TEST_F(LiveTopTest, WarnsOfAWrongKernelImage) {
  SKIP_WITHOUT(kernel_build_id());
  const auto shown_with = [&](const std::string& image) {
    return test::output_of(test::scorch({"top", "-k", image, "true"}));
  };
  folder.write("text", "no image");
  EXPECT_THAT(shown_with(folder / "text"), testing::HasSubstr("is not an ELF file"));
  EXPECT_THAT(shown_with(workload), testing::HasSubstr("is not the running kernel"));
}

TEST_F(LiveTopTest, PrintsTableAnnotationAndSymbols) {
  const std::string text = test::output_of(
      test::scorch({"top", "-d", "100", "-E", "2", "-v", "-K", "-D", "--sym-annotate", "half", "--", workload, "300"}));
  EXPECT_THAT(text, ContainsRegex("\\[\\.\\] half\n[^\n]*three_tenths\n\n"));
  EXPECT_THAT(text, testing::HasSubstr("SPIN_MILLISECONDS(total * 0.5)"));
  const std::string symbols = test::output_of({"nm", workload});
  const std::string address = symbols.substr(symbols.find(" T half") - 16, 16);
  EXPECT_THAT(text, ContainsRegex(address + " +[0-9]+ half\n"));
  EXPECT_THAT(text, ContainsRegex(" " + address.substr(address.find_first_not_of('0')) + " +[^ ]+ +\\[\\.\\] half\n"));
}

TEST_F(LiveTopTest, UsesBpfForDeepStacksAndSaysThatTheyGetFewerSamples) {
  SKIP_WITHOUT(bpf_sampling());
  const std::string deep = test::build_workload(folder, "deep_stacks.c", {"-pthread"});
  const test::Finished top = test::run(test::scorch({"top", "-g", "-d", "100", "--", deep, "depths", "1000"}));
  EXPECT_THAT(top.out + top.err, testing::HasSubstr("DWARF stacks, with BPF"));
  EXPECT_THAT(top.out + top.err, testing::HasSubstr("sampled less often"));
  EXPECT_THAT(top.out + top.err, testing::Not(testing::HasSubstr("[truncated]")));
}

TEST_F(LiveTopTest, RefusesOptionsThatClash) {
  for (const char* other : {"-U", "--weighted", "--delay=0", "--delay=1e9"}) {
    EXPECT_EQ(test::run(test::scorch({"top", "-K", other, "--", "true"})).status, 2) << other;
  }
}

TEST_F(LiveTopTest, LeavesNothingOfItsCommandRunning) {
  // The shell dies of SIGTERM without passing it on.
  const test::Finished top = test::run(
      test::scorch({"top", "--", "sh", "-c", "sleep 200 >/dev/null 2>&1 & echo $! >&2; kill -TERM $PPID; wait"}));
  const auto sleeper = static_cast<Pid>(std::stoi(top.err));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (kernel::Proc().process_is_alive(sleeper) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_FALSE(kernel::Proc().process_is_alive(sleeper));
}

TEST_F(LiveTopTest, RepeatedHangupsLetTheCommandCleanUp) {
  const std::string script =
      "trap 'kill -HUP $PPID; sleep 0.1; kill -HUP $PPID; sleep 0.1; echo cleaned; exit' HUP; "
      "kill -HUP $PPID; while :; do sleep 0.05; done";
  EXPECT_THAT(test::run(test::scorch({"top", "--", "sh", "-c", script})).err, testing::HasSubstr("cleaned"));
}

TEST_F(LiveTopTest, HearsSignalsWhileItsPipeIsFull) {
  folder.write("command", "trap 'touch ended; exit' TERM; sleep 0.3; kill -TERM $PPID; while :; do sleep 0.05; done");
  const std::string script =
      "{ head -c 65536 /dev/zero; \"$0\" top -d 0.01 -- sh command; } | "
      "timeout 30 sh -c 'until [ -e ended ]; do sleep 0.05; done; tail -c 2000'";
  const test::Finished piped = test::run({"sh", "-c", script, test::build_path("scorch")}, {.folder = folder.path()});
  EXPECT_EQ(piped.status, 0);
  EXPECT_THAT(piped.out, testing::HasSubstr("samples/s"));
}

TEST_F(LiveTopTest, SamplesCountedBetweenRequestsAreShownByTheNext) {
  SessionOptions options{.most_waiting_bytes = 0};
  options.capture.target.command = {workload, "600"};
  options.capture.stacks = capture::StackMode::none;
  options.capture.events.push_back({.spec = kernel::parse_events("cpu-clock:u").value().front()});
  const auto session = Session::start(std::move(options));
  ASSERT_TRUE(session) << session.error().message;
  (*session)->run()->wait();
  (*session)->stop();
  const Snapshot snapshot = (*session)->serve({});
  EXPECT_NEAR(static_cast<double>(snapshot.profile->events[EventId{}].total.period) / 1e6, 600, 200);
}

TEST_F(LiveTopTest, WatchesAnnotatesSavesAndBrowses) {
  SKIP_WITHOUT_PROGRAM("tmux");
  open_terminal();
  ASSERT_TRUE(after({"scorch top -g -d 0.2 -- " + workload + " 600; echo top=$?", "Enter"}, "ended with status 0"));
  ASSERT_TRUE(after({"/half", "Enter"}, "[.] half"));
  ASSERT_TRUE(after({"Enter"}, "SPIN_MILLISECONDS(total * 0.5)"));
  ASSERT_TRUE(after({"S", "g", "g", "g"}, "shares.c:7"));
  ASSERT_TRUE(after({"W"}, "Saved."));
  ASSERT_TRUE(after({"q"}, "top=0"));

  ASSERT_TRUE(after({"mv perf.data.2* 漢字.data; scorch report -i 漢字.data", "Enter"}, "[.] three_tenths"));
  ASSERT_TRUE(after({"v"}, "|main"));
  EXPECT_TRUE(after({}, "漢字.data: "));
  tmux({"resize-window", "-x", "130", "-y", "30"});
  EXPECT_TRUE(after({"v"}, "C callees  T total"));
  EXPECT_EQ(screen_modes(), "1 0\n");
  ASSERT_TRUE(after({"C-z"}, "Stopped"));
  EXPECT_EQ(screen_modes(), "0 1\n");
  ASSERT_TRUE(after({"fg", "Enter"}, "[.] three_tenths"));
  std::ofstream(std::string(trimmed(tmux({"display", "-p", "#{pane_tty}"})))) << "\033[H\033[2Jsmudge";
  ASSERT_TRUE(after({}, "smudge"));
  ASSERT_TRUE(after({"C-l"}, "[.] three_tenths"));
  ASSERT_TRUE(after({"Down", "c"}, "Callers of three_tenths"));
  ASSERT_TRUE(after({"C-c"}, "Stopped"));
  EXPECT_TRUE(after({"echo report=$?", "Enter"}, "report=130"));
  EXPECT_EQ(screen_modes(), "0 1\n");
}

}  // namespace
}  // namespace scorch::top
