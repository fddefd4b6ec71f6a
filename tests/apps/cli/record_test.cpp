// Page faults can be counted exactly, so most of these sample every one of them.
#include <unistd.h>

#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using Record = RecordScenes;
using testing::HasSubstr;

size_t occurrences_of(std::string_view part, std::string_view text) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

TEST_F(Record, WorksWithNoFlagsAndSaysWhatItDid) {
  const Finished done = attempt("record ./record_scenes waits 1");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, testing::AllOf(HasSubstr("at 999 Hz"), HasSubstr(" lost"), HasSubstr("scorch report")));
  EXPECT_GT(samples_in("busy"), 0U);
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(folder_ / "perf.data").permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(Record, FollowsThreadsUnlessToldNotTo) {
  succeed("record -e page-faults -c 1 --call-graph fp ./record_scenes thread 300");
  EXPECT_EQ(samples_in("touch_pages"), 300U);
  succeed("record -e page-faults -c 1 --no-inherit ./record_scenes thread 300");
  EXPECT_EQ(samples_in("touch_pages"), 0U);
}

TEST_F(Record, KeepsEventsApartAndHonoursEachPeriod) {
  succeed("record -e page-faults/period=1/u,minor-faults/period=10/u --call-graph none ./record_scenes faults 1000");
  const nlohmann::json events = report_of()["events"];
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(field_of(events[0], "touch_pages"), 1000U);
  // Each CPU counts towards a period of its own.
  EXPECT_NEAR(static_cast<double>(field_of(events[1], "touch_pages", "period")), 1000, 100);
}

TEST_F(Record, DiffMatchesEventsByWhatTheyCountAndNotByName) {
  const ScratchFolder folder;
  const std::string program = build_workload(folder, "known_arrays.c");
  const auto recorded = [&](const std::string& file, const char* event) {
    output_of(scorch({"record", "-e", event, "-c", "1", "--call-graph", "none", "-o", folder / file, "--", program}));
    return folder / file;
  };
  const std::string faults = recorded("faults.data", "page-faults/name=first/u");
  EXPECT_EQ(run(scorch({"diff", faults, recorded("renamed.data", "page-faults/name=second/u")})).status, 0);
  EXPECT_THAT(run(scorch({"diff", faults, recorded("other.data", "minor-faults/name=first/u")})).err,
              testing::HasSubstr("different events"));
}

TEST_F(Record, ALeaderReadsItsGroup) {
  succeed("record -e {page-faults,minor-faults}:uS -c 1 --call-graph none ./record_scenes faults 500");
  EXPECT_NEAR(static_cast<double>(field_of(report_of()["events"][1], "touch_pages", "period")), 500, 10);
}

TEST_F(Record, StacksAreWholeBeyondPerfsLimits) {
  SKIP_WITHOUT(large_rings());
  succeed("record -e page-faults:u -c 1 ./record_scenes deep 200");
  const std::string stack = touching_stack();
  EXPECT_THAT(stack, HasSubstr(";main;descend;"));
  EXPECT_EQ(occurrences_of("descend", stack), 200U);
}

TEST_F(Record, AStackThatDoesNotFitIsMarked) {
  succeed("record -e page-faults:u -c 1 --call-graph dwarf,4096 ./record_scenes deep 200");
  EXPECT_THAT(touching_stack(), testing::StartsWith("record_scenes;[truncated];descend;"));
}

TEST_F(Record, ASmallRingShortensStacksAndSaysSo) {
  EXPECT_THAT(attempt("record -m 256K true").err, HasSubstr("stacks deeper than 32.8 kB are cut"));
}

TEST_F(Record, EverySampleIsEitherKeptOrCountedAsLost) {
  succeed("record -e page-faults:u -c 1 -m 1 --call-graph none ./record_scenes faults 5000");
  const nlohmann::json report = report_of();
  const uint64_t total = report["events"][0]["samples"].get<uint64_t>() + report["lost"].get<uint64_t>();
  EXPECT_GE(total, 5000U);
  EXPECT_LE(total, 5300U);
}

TEST_F(Record, PerfReadsTheSameSamplesAndStacks) {
  SKIP_WITHOUT_PROGRAM("perf");
  for (const std::string flags : {"-z 3", "-z 0", "--raw-stacks", "-e cpu-clock/freq=10/u -d"}) {
    succeed("record -e page-faults:u -c 1 " + flags + " ./record_scenes deep 3");
    const Finished perf = run({"perf", "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym"}, here());
    EXPECT_EQ(perf.err, "") << flags;
    EXPECT_EQ(occurrences_of(" touch_pages\n", perf.out),
              field_of(report_of()["events"][0], "touch_pages", "total_samples"));
    EXPECT_GE(occurrences_of(" descend\n", perf.out), 60U) << flags;
  }
}

TEST_F(Record, AttachesAfterTheMainThreadHasLeftAndEndsWithTheTarget) {
  const Running target({"./record_scenes", "leave"}, here());
  wait_for_file("serving");
  Running recorder(scorch(words_of(fmt::format("record -e page-faults:u -c 1 -p {}", target.pid()))), here());
  wait_for_samples();
  std::filesystem::remove(folder_ / "serving");
  const Finished done = recorder.wait();
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("the target has exited"));
  EXPECT_THAT(touching_stack(), testing::AllOf(HasSubstr(";serve;"), testing::Not(HasSubstr("[truncated]"))));
}

TEST_F(Record, TheWholeSystemIncludesACommandThatBoundsTheTime) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  succeed("record -a -e page-faults:u -c 1 --call-graph none -m 8M ./record_scenes faults 400");
  EXPECT_GE(field_of(report_of("--comms record_scenes")["events"][0], "touch_pages"), 400U);
}

TEST_F(Record, BlockedTimeGoesToTheStackThatWaited) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  succeed("record --off-cpu ./record_scenes waits 200");
  const nlohmann::json blocked = report_of()["events"][1];
  EXPECT_EQ(blocked["name"], "off-cpu");
  EXPECT_GE(field_of(blocked, "nap", "total_period"), 199'000'000U);
  EXPECT_EQ(field_of(blocked, "nap", "total_samples"), 1U);
  EXPECT_GT(field_of(blocked, "never_wakes", "total_period"), 0U);
}

TEST_F(Record, WritesToAPipe) {
  folder_.write("perf.data", succeed("record -e page-faults:u -c 1 -o - ./record_scenes faults 30"));
  EXPECT_EQ(samples_in("touch_pages"), 30U);
}

TEST_F(Record, PackUnwindsAndNamesWhatPerfRecorded) {
  SKIP_WITHOUT_PROGRAM("perf");
  // perf would also store the BPF programs of any test that runs beside this one.
  output_of(words_of("perf record -N --no-bpf-event -m 512 -e page-faults:u -c 1 --call-graph dwarf -o perf.data "
                     "./record_scenes deep 5"),
            here());
  const std::string before = succeed("export --format folded");
  succeed("pack -o packed.data");
  EXPECT_LT(contents("packed.data").size() * 10, contents("perf.data").size());
  EXPECT_EQ(
      occurrences_of(" descend\n", output_of(words_of("perf script -i packed.data --no-inline -F ip,sym"), here())),
      occurrences_of(" descend\n", output_of(words_of("perf script -i perf.data --no-inline -F ip,sym"), here())));

  std::filesystem::remove(folder_ / "record_scenes");
  EXPECT_THAT(touching_stack("packed.data"), HasSubstr(";main;descend;descend;descend;descend;descend;touch_pages 20"));
  EXPECT_EQ(succeed("export --format folded -i packed.data"), before);
  succeed("pack -i packed.data -o again.data");
  EXPECT_EQ(succeed("export --format folded -i again.data"), before);
}

}  // namespace
}  // namespace scorch::test
