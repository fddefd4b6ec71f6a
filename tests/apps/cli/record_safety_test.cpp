#include <csignal>

#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using RecordSafety = RecordScenes;

TEST_F(RecordSafety, KeepsTheFileThatItReplaces) {
  folder_.write("perf.data", "earlier");
  EXPECT_EQ(attempt("record false").status, 1);
  EXPECT_EQ(contents("perf.data.old"), "earlier");
  EXPECT_EQ(report_of()["events"].size(), 1U);
}

TEST_F(RecordSafety, AFailureToStartLeavesEverythingAsItWas) {
  folder_.write("perf.data", "earlier");
  EXPECT_EQ(attempt("record ./absent").status, 127);
  EXPECT_EQ(attempt("record -p 2147483647").status, 1);
  EXPECT_EQ(attempt("record -C 60000 touch ran").status, 1);
  EXPECT_EQ(attempt("record -o absent/perf.data touch ran").status, 1);
  for (const char* line : {"record", "record -F 1 -c 1 true", "record --call-graph x true", "record -m 0 true"}) {
    EXPECT_EQ(attempt(line).status, 2) << line;
  }
  EXPECT_EQ(contents("perf.data"), "earlier");
  const std::filesystem::directory_iterator files(folder_.path());
  EXPECT_EQ(std::distance(begin(files), end(files)), 2);
}

TEST_F(RecordSafety, ASignalFinishesTheFileAndReachesTheCommand) {
  Running recorder(scorch(words_of("record -e page-faults:u -c 1 ./record_scenes serve")), here());
  wait_for_samples();
  kill(recorder.pid(), SIGTERM);
  EXPECT_EQ(recorder.wait().status, 128 + SIGTERM);
  std::filesystem::remove(folder_ / "record_scenes");
  EXPECT_GT(samples_in("touch_pages"), 0U);
}

TEST_F(RecordSafety, TheFileOpensAfterSigkill) {
  Running recorder(scorch(words_of("record -e page-faults:u -c 1 ./record_scenes serve")), here());
  wait_for_samples();
  kill(-recorder.pid(), SIGKILL);
  recorder.wait();
  EXPECT_GT(samples_in("touch_pages"), 0U);
  if (!is_available(needs::program("perf"))) return;
  EXPECT_THAT(output_of(words_of("perf script -i perf.data -G -F ip,sym"), here()), testing::HasSubstr("touch_pages"));
}

TEST_F(RecordSafety, ASizeLimitStopsItWithAValidFile) {
  const Finished done = attempt("record -e page-faults:u -c 1 -z 0 --max-size 24K ./record_scenes serve");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, testing::HasSubstr("--max-size"));
  EXPECT_GT(report_of()["events"][0]["samples"], 0);
}

TEST_F(RecordSafety, SoDoesAFileThatCannotGrow) {
  SKIP_WITHOUT_PROGRAM("prlimit");
  Arguments command = scorch(words_of("record -e page-faults:u -c 1 -z 0 ./record_scenes serve"));
  command.insert(command.begin(), {"prlimit", "--fsize=50000"});
  const Finished done = run(command, here());
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, testing::HasSubstr("stopped recording"));
  EXPECT_GT(report_of()["events"][0]["samples"], 0);
}

}  // namespace
}  // namespace scorch::test
