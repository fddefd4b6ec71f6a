#include <csignal>

#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class RecordLast : public RecordScenes {
 protected:
  /// The names of the form perf.data.TIMESTAMP, oldest first.
  std::vector<std::string> dumps() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
      const std::string name = entry.path().filename();
      if (testing::Value(name, testing::MatchesRegex("perf\\.data\\.[0-9]{17}"))) names.push_back(name);
    }
    std::ranges::sort(names);
    return names;
  }

  std::string next_dump(const Running& recorder) const {
    const std::vector<std::string> before = dumps();
    kill(recorder.pid(), SIGUSR2);
    EXPECT_TRUE(wait_until([&] { return !dumps().empty() && dumps() != before; }));
    return dumps().back();
  }

  std::string folded(const std::string& file) const { return attempt("export --format folded -i " + file).out; }
};

TEST_F(RecordLast, WritesFilesThatStandAloneAndForgetTheStart) {
  std::filesystem::copy_file(folder_ / "record_scenes", folder_ / "early");
  Arguments line = words_of("record --last 1s -e page-faults:u -c 1 -- sh -c");
  line.emplace_back("./early faults 100; exec ./record_scenes serve");
  Running recorder(scorch(line), here());
  wait_for_file("serving");
  std::filesystem::remove(folder_ / "record_scenes");

  std::string dump;
  ASSERT_TRUE(wait_until([&] { return folded(dump = next_dump(recorder)).find("early;") == std::string::npos; }));
  std::filesystem::remove(folder_ / "serving");
  const Finished finished = recorder.wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("got SIGUSR2; wrote the last"));
  EXPECT_THAT(finished.err, HasSubstr(dump));
  EXPECT_THAT(finished.err, HasSubstr("the file holds the last"));

  for (const std::string& file : {dump, std::string("perf.data")}) {
    EXPECT_THAT(touching_stack(file), testing::ContainsRegex("^record_scenes;.*main;serve;touch_pages")) << file;
    EXPECT_THAT(folded(file), Not(HasSubstr("early;"))) << file;
    if (!is_available(needs::program("perf"))) continue;
    EXPECT_THAT(output_of({"perf", "script", "-F", "comm,ip,dso", "-i", file}, here()), HasSubstr("/record_scenes"));
  }
}

TEST_F(RecordLast, HoldsAllOfAShortRun) {
  succeed("record --last 1h -e page-faults:u -c 1 -- ./record_scenes faults 500");
  EXPECT_EQ(samples_in("touch_pages"), 500U);
  EXPECT_THAT(dumps(), testing::IsEmpty());
}

TEST_F(RecordLast, SaysWhenMemoryCutsItShortAndKeepsFewFiles) {
  Running recorder(
      scorch(words_of("record --last 1h --last-size 1 --keep 1 -e page-faults:u -c 1 -- ./record_scenes serve")),
      here());
  wait_for_file("serving");
  next_dump(recorder);
  next_dump(recorder);
  std::filesystem::remove(folder_ / "serving");
  const Finished finished = recorder.wait();
  EXPECT_THAT(finished.err, HasSubstr("Raise --last-size"));
  EXPECT_THAT(finished.err, HasSubstr("Raise --keep"));
  EXPECT_EQ(dumps().size(), 1U);
  const Finished report = attempt("report");
  EXPECT_THAT(report.out + report.err, HasSubstr("Raise --last-size"));
}

TEST_F(RecordLast, LeavesTheCommandsSignalsAlone) {
  const std::string show = " -- grep -E ^Sig(Blk|Ign) /proc/self/status";
  const std::string usual = succeed("record" + show);
  EXPECT_THAT(usual, HasSubstr("SigBlk"));
  EXPECT_EQ(succeed("record --last 5s" + show), usual);
}

TEST_F(RecordLast, RefusesWhatDoesNotGoWithIt) {
  for (const auto& [flags, message] :
       std::vector<std::pair<std::string, std::string>>{{"--last 5s --every 5s", "give only one"},
                                                        {"--last 5s -o -", "needs a file's name"},
                                                        {"--last 5s -o /dev/null", "needs a file's name"},
                                                        {"--last 5s --max-size 1M", "--last-size"},
                                                        {"--on-wait 50ms", "go with --last"},
                                                        {"--last-size 1M", "go with --last"}}) {
    const Finished finished = attempt("record " + flags + " -- true");
    EXPECT_EQ(finished.status, 2) << flags;
    EXPECT_THAT(finished.err, HasSubstr(message)) << flags;
  }
}

}  // namespace
}  // namespace scorch::test
