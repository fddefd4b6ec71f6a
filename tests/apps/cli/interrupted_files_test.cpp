// Files whose recorder did not reach its end, as the real recorders leave them.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "support/programs.h"

namespace scorch {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class InterruptedFile : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_SAMPLING(); }

  test::Finished run_scorch(const test::Arguments& arguments) const {
    return test::run(test::scorch(arguments), {.folder = folder.path()});
  }

  /// Kills the recorder and its target once the file has `size` bytes.
  void kill_at_size(test::Arguments recorder, uintmax_t size) const {
    std::filesystem::remove(path);
    recorder.insert(recorder.end(), {"-o", path, "--", "sh", "-c", "while :; do " + program + "; done"});
    test::Running running(recorder, {.folder = folder.path()});
    const auto has_grown = [&] { return std::filesystem::exists(path) && std::filesystem::file_size(path) >= size; };
    for (int tries = 0; tries < 3000 && !has_grown(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    kill(-running.pid(), SIGKILL);
    running.wait();
  }

  /// Of the file, of a packed copy, and of a comparison.
  void expect_warning(const std::string& pattern) const {
    EXPECT_THAT(run_scorch({"report"}).err, ContainsRegex(pattern));
    EXPECT_EQ(run_scorch({"pack", "-o", "packed.data"}).status, 0);
    EXPECT_THAT(run_scorch({"report", "-i", "packed.data"}).err, ContainsRegex(pattern));
    EXPECT_THAT(run_scorch({"diff", "--fail-above", "5", path, "packed.data"}).err, ContainsRegex(pattern));
  }

  test::ScratchFolder folder;
  std::string path = folder / "perf.data";
  std::string program = test::build_workload(folder, "fixture.c");
};

TEST_F(InterruptedFile, AKilledPerfLeavesItsSamplesNamesAndStacks) {
  SKIP_WITHOUT_PROGRAM("perf");
  const std::vector<std::pair<test::Arguments, uintmax_t>> cases{
      {{}, 1'000'000}, {{"-z"}, 60'000}, {{"-e", "task-clock:uH"}, 1'000'000}};
  for (const auto& [flags, size] : cases) {
    test::Arguments perf{"perf",         "record", "-N", "--no-bpf-event", "-e",
                         "cpu-clock:uH", "-m",     "32", "--call-graph",   "dwarf,4096"};
    perf.insert(perf.end(), flags.begin(), flags.end());
    kill_at_size(perf, size);
    const test::Finished folded =
        run_scorch({"export", "--format", "folded", "--event", flags.size() == 2 ? "task-clock:uH" : "cpu-clock:uH"});
    EXPECT_THAT(folded.out, HasSubstr(";main;inlined_caller;busy "));
    EXPECT_THAT(folded.err, HasSubstr("never finished"));
  }
}

TEST_F(InterruptedFile, AKilledScorchSaysThatItWasStopped) {
  kill_at_size(test::scorch({"record", "-e", "cpu-clock:u"}), 4000);
  expect_warning("stopped by force");
}

TEST_F(InterruptedFile, AFullDiskIsNamedLater) {
  SKIP_WITHOUT(user_namespaces());
  const std::string script = fmt::format(
      "mkdir small && mount -t tmpfs -o size=16k none small && "
      "{} record -F 5000 -e cpu-clock:u -o small/perf.data -- sh -c 'while :; do {}; done'; cp small/perf.data .",
      test::scorch({}).front(), program);
  test::output_of({"unshare", "--map-root-user", "--mount", "sh", "-c", script}, {.folder = folder.path()});
  expect_warning("stopped early because the disk was full");
}

}  // namespace
}  // namespace scorch
