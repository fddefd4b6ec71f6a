#include "perf/kernel/open_event.h"

#include <gmock/gmock.h>

#include <cerrno>

#include "perf/kernel/cpus.h"
#include "perf/kernel/target_run.h"
#include "support/results.h"

namespace scorch::kernel {
namespace {

EventSpec sampled_event(std::string name, uint32_t type = PERF_TYPE_SOFTWARE) {
  EventSpec spec{.name = std::move(name)};
  spec.attr.type = type;
  spec.attr.freq = 1;
  spec.attr.sample_freq = 999;
  return spec;
}

TEST(Weaken, LeavesOutTheKernelUnlessLevelsWereGiven) {
  for (const auto& [name, expected] : {std::pair("cycles", "cycles:u"), std::pair("cycles:pp", "cycles:ppu"),
                                       std::pair("cpu/event=1/", "cpu/event=1/u")}) {
    EventSpec spec = sampled_event(name);
    spec.attr.sample_type = PERF_SAMPLE_CALLCHAIN;
    EXPECT_TRUE(weaken(spec, EACCES));
    EXPECT_EQ(spec.name, expected);
    EXPECT_TRUE(spec.attr.exclude_kernel && spec.attr.exclude_callchain_kernel);
    EXPECT_FALSE(weaken(spec, EACCES));
  }
  EventSpec kernel_only = sampled_event("cycles:k");
  kernel_only.levels_given = true;
  EXPECT_FALSE(weaken(kernel_only, EACCES));
}

TEST(Weaken, GivesUpTheNewestFeatureFirst) {
  EventSpec spec = sampled_event("cycles");
  spec.attr.read_format = PERF_FORMAT_LOST | PERF_FORMAT_ID;
  spec.attr.build_id = 1;
  EXPECT_TRUE(weaken(spec, EINVAL));
  EXPECT_EQ(spec.attr.read_format, PERF_FORMAT_ID);
  EXPECT_TRUE(spec.attr.build_id);
  EXPECT_TRUE(weaken(spec, EINVAL));
  EXPECT_FALSE(spec.attr.build_id);
  EXPECT_FALSE(weaken(spec, EINVAL));
}

TEST(Refusal, TellsTheCausesOfOneErrorApart) {
  using testing::HasSubstr;
  const EventSpec spec = sampled_event("cpu-clock");
  const Placement thread{.tid = 813, .pid = 812};
  EXPECT_EQ(explain_refusal(spec, thread, EACCES, {.paranoid = 2, .other_owner = "root"}),
            "cannot sample process 812: it belongs to root. Run with sudo, or grant CAP_PERFMON.");
  EXPECT_THAT(explain_refusal(spec, {.cpu = 0}, EACCES, {.paranoid = 1}), HasSubstr("perf_event_paranoid=0"));
  EXPECT_THAT(explain_refusal(spec, thread, EACCES, {.paranoid = 2}), HasSubstr("perf_event_paranoid=1"));
  EXPECT_THAT(explain_refusal(spec, thread, EPERM, {.paranoid = 2, .privileged = true}), HasSubstr("seccomp"));
  EXPECT_THAT(explain_refusal(spec, thread, EINVAL, {.max_sample_rate = 500}), HasSubstr("max_sample_rate"));
  EXPECT_THAT(explain_refusal(spec, thread, EMFILE, {}), HasSubstr("ulimit -n"));
  EXPECT_THAT(explain_refusal(sampled_event("cycles", PERF_TYPE_HARDWARE), thread, ENOENT, {}),
              HasSubstr("no hardware counters"));
}

TEST(CpuList, ReadsRangesAndRefusesTheRest) {
  EXPECT_THAT(test::must(parse_cpu_list("4,0-2,1\n")), testing::ElementsAre(0, 1, 2, 4));
  EXPECT_THAT(test::must(parse_cpu_list("1,, 2,")), testing::ElementsAre(1, 2));
  for (const char* text : {"a", "3-1", "-1", "1 2", "0-99999999"}) {
    EXPECT_FALSE(parse_cpu_list(text)) << text;
  }
}

TEST(TargetRun, PassesOnTheStatusOfItsCommand) {
  for (const auto& [script, status] : {std::pair("exit 7", 7), std::pair("kill -TERM $$", 143)}) {
    const auto run = test::must(TargetRun::prepare({.command = {"sh", "-c", script}}));
    test::must(run->start());
    EXPECT_EQ(run->wait(), TargetRun::Ending::command_exited);
    EXPECT_EQ(run->finish(), status);
  }
}

TEST(TargetRun, TellsAMissingCommandFromOneThatCannotRun) {
  for (const auto& [path, status] : {std::pair("/absent/program", 127), std::pair("/", 126)}) {
    const Result<> started = test::must(TargetRun::prepare({.command = {path}}))->start();
    ASSERT_FALSE(started);
    EXPECT_EQ(launch_failure_status(started.error()), status);
  }
}

TEST(TargetRun, EndsItsCommandWhenTheTimeIsUp) {
  const auto run = test::must(TargetRun::prepare({.command = {"sleep", "1000"}, .duration_seconds = 0.02}));
  test::must(run->start());
  EXPECT_EQ(run->wait(), TargetRun::Ending::time_up);
  EXPECT_GE(run->elapsed(), 20'000'000U);
  EXPECT_EQ(run->finish(), 0);
}

}  // namespace
}  // namespace scorch::kernel
