#include <sys/stat.h>
#include <unistd.h>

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

TEST_F(RecordSafety, AnInterruptedCommandMaySaveItsWork) {
  // It goes on only once scorch has said that it waits.
  folder_.write("job",
                "trap 'until grep -q waiting said; do sleep 0.1; done; sleep 2; exit 7' INT\n"
                "touch started; while :; do sleep 0.1; done");
  Running counter(
      {"sh", "-c", "exec env --default-signal=INT \"$0\" stat -e task-clock sh job 2>said", build_path("scorch")},
      here());
  wait_for_file("started");
  kill(counter.pid(), SIGINT);
  EXPECT_EQ(counter.wait().status, 7);
}

TEST_F(RecordSafety, ASecondInterruptEndsTheCommand) {
  folder_.write("job", "trap : INT; touch started; while :; do sleep 0.1; done");
  Running recorder({"sh", "-c", "exec env --default-signal=INT \"$0\" record sh job 2>said", build_path("scorch")},
                   here());
  wait_for_file("started");
  kill(recorder.pid(), SIGINT);
  wait_until([&] { return contents("said").find("waiting") != std::string::npos; });
  kill(recorder.pid(), SIGINT);
  EXPECT_EQ(recorder.wait().status, 128 + SIGTERM);
}

TEST_F(RecordSafety, ASecondRecorderLeavesALiveFileAlone) {
  Running first(scorch(words_of("record -e page-faults:u -c 1 ./record_scenes serve")), here());
  wait_for_samples();
  const Finished second = attempt("record touch ran");
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, testing::HasSubstr("another recorder is still writing perf.data"));
  EXPECT_EQ(contents("ran"), "absent");
  EXPECT_EQ(contents("perf.data.old"), "absent");
  std::filesystem::remove(folder_ / "serving");
  EXPECT_EQ(first.wait().status, 0);
  EXPECT_GT(samples_in("touch_pages"), 0U);
}

TEST_F(RecordSafety, TheRecordingIsWhereTheSummarySays) {
  for (const std::string mishap : {"rm out/a", "mv out/a moved", "rm out/a; echo other > out/a", "rm -r out"}) {
    std::filesystem::create_directory(folder_ / "out");
    const std::string script = "./record_scenes faults 50; until test -s out/a; do sleep 0.1; done; " + mishap;
    const Finished done =
        run(scorch({"record", "-e", "page-faults:u", "-c", "1", "-o", "out/a", "sh", "-c", script}), here());
    ASSERT_EQ(done.status, 0) << done.err;
    const std::string path(trimmed(std::string_view(done.err).substr(done.err.rfind(' '))));
    EXPECT_EQ(field_of(report_of("-i " + path)["events"][0], "touch_pages"), 50U) << mishap;
    if (mishap.find("other") != std::string::npos) {
      EXPECT_EQ(contents("out/a"), "other\n");
    }
    std::filesystem::remove_all(folder_ / "out");
  }
}

TEST_F(RecordSafety, ARemovedRecordingStillGetsItsFlameGraph) {
  const std::string script = "./record_scenes faults 50; until test -s a; do sleep 0.1; done; rm a";
  output_of(
      scorch({"record", "-e", "page-faults:u", "-c", "1", "-o", "a", "--flamegraph", "a.svg", "sh", "-c", script}),
      here());
  EXPECT_THAT(contents("a.svg"), testing::HasSubstr("touch_pages"));
}

TEST_F(RecordSafety, UnderSudoFilesGoToTheUserWhereTheyCouldWrite) {
  SKIP_WITHOUT(root());
  constexpr uid_t nobody = 65534;
  const RunOptions sudo{.folder = folder_.path(), .environment = {"SUDO_UID=65534", "SUDO_GID=65534"}};
  const auto owner_of = [&](const std::string& name) {
    struct stat status {};
    EXPECT_EQ(stat((folder_ / name).c_str(), &status), 0) << name;
    return status.st_uid;
  };
  for (const char* name : {"theirs", "roots", "shared", "closed", "closed/open"}) {
    ASSERT_EQ(mkdir((folder_ / name).c_str(), 0700), 0);
  }
  ASSERT_EQ(chown((folder_ / "theirs").c_str(), nobody, nobody), 0);
  chmod(folder_.path().c_str(), 0755);
  chmod((folder_ / "roots").c_str(), 0755);
  chmod((folder_ / "shared").c_str(), 01777);
  chmod((folder_ / "closed/open").c_str(), 0777);
  std::filesystem::create_directory_symlink("../roots", folder_ / "theirs/link");
  folder_.write("shared/taken", "root's");

  const std::vector<std::pair<std::string, uid_t>> owners{{"theirs/a", nobody}, {"shared/a", nobody},
                                                          {"roots/a", 0},       {"theirs/link/b", 0},
                                                          {"shared/taken", 0},  {"closed/open/a", 0}};
  for (const auto& [path, owner] : owners) {
    output_of(scorch({"record", "-o", path, "true"}), sudo);
    EXPECT_EQ(owner_of(path), owner) << path;
  }
  output_of(scorch(words_of("record -o theirs/b --flamegraph theirs/b.svg ./record_scenes busy 30")), sudo);
  output_of(scorch(words_of("pack -i theirs/b -o theirs/packed")), sudo);
  output_of(scorch(words_of("record -o theirs/c --every 1s --label a=b sleep 1.7")), sudo);
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "theirs")) {
    if (entry.is_symlink()) continue;
    EXPECT_EQ(owner_of("theirs/" + entry.path().filename().string()), nobody) << entry.path();
  }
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
  EXPECT_THAT(attempt("report").err, testing::HasSubstr("stopped early because it reached --max-size"));
  EXPECT_GT(report_of()["events"][0]["samples"], 0);
}

TEST_F(RecordSafety, AStoppedRecordingIsNotCalledFaster) {
  succeed("record -e cpu-clock:u -F 5000 -z 0 -o whole ./record_scenes busy 600");
  EXPECT_EQ(attempt("record -e cpu-clock:u -F 5000 -z 0 --max-size 24K -o cut ./record_scenes busy 3000").status, 1);
  const Finished judged = attempt("diff --fail-above 5 whole cut");
  EXPECT_EQ(judged.status, 1);
  EXPECT_THAT(judged.out,
              testing::AllOf(testing::HasSubstr("not comparable"), testing::Not(testing::HasSubstr("faster"))));
  EXPECT_EQ(attempt("diff --shares --fail-above 50 whole cut").status, 0);
  EXPECT_THAT(attempt("report -i cut").err, testing::Not(testing::HasSubstr("samples cover")));
  EXPECT_THAT(attempt("export -i cut --format svg").out, testing::HasSubstr("stopped early"));
}

TEST_F(RecordSafety, AFileThatCannotGrowStopsItWithAValidFile) {
  SKIP_WITHOUT_PROGRAM("prlimit");
  Arguments command = scorch(words_of("record -e page-faults:u -c 1 -z 0 ./record_scenes serve"));
  command.insert(command.begin(), {"prlimit", "--fsize=50000"});
  const Finished done = run(command, here());
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, testing::HasSubstr("stopped recording"));
  EXPECT_THAT(attempt("report").err, testing::HasSubstr("ulimit -f"));
  EXPECT_GT(report_of()["events"][0]["samples"], 0);
}

}  // namespace
}  // namespace scorch::test
