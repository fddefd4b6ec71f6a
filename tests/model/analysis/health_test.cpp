#include "model/analysis/health.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/profiles.h"

namespace scorch::analysis {
namespace {

using test::profile_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

auto says(const std::string& fault, const std::string& fix) {
  return testing::Field(&Finding::text, testing::AllOf(HasSubstr(fault), HasSubstr(fix)));
}

TEST(Health, IsSilentWhenAllIsWell) {
  auto profile = profile_of({"t;main;leaf 998,period=998000000", "t;[truncated];leaf 1", "t;main;0x10 1"});
  profile.health.frame_pointer_stacks = true;
  profile.health.target_cpu_time = 1'050'000'000;
  EXPECT_THAT(check_health(profile), IsEmpty());
  EXPECT_THAT(check_health(profile_of({})), IsEmpty());
}

TEST(Health, TellsOfDamageLossAndThrottling) {
  auto profile = profile_of({"t;f 3000"});
  profile.health = {.lost_samples = 1000, .throttles = 2, .warnings = {"The file ends early."}};
  EXPECT_THAT(check_health(profile),
              ElementsAre(testing::Field(&Finding::kind, Finding::Kind::damage),
                          says("1,000 samples were lost while recording (25%)", "-m"), says("2 times", "-F")));
}

TEST(Health, GivesTheShareOfCutStacksWithAFixThatFitsTheCause) {
  auto profile = profile_of({"t;main;f 3", "t;[truncated];f 1", "t;f 50,event=flat"});
  profile.health.stack_size = 8192;
  EXPECT_THAT(check_health(profile), ElementsAre(says("25% of stacks", "dwarf,65528")));
  profile.health.shortened_stacks = 1;
  EXPECT_THAT(check_health(profile), ElementsAre(says("25% of stacks", "-m")));
  profile.health = {.frame_pointer_stacks = true};
  EXPECT_THAT(check_health(profile), ElementsAre(says("25% of stacks", "perf_event_max_stack")));
}

TEST(Health, OffersNoFixForStacksThatExecveTookAway) {
  constexpr std::string_view in_execve = "t;[truncated];execve;kernel!__x64_sys_execve;kernel!copy_page 3";
  auto profile = profile_of({"t;main;execve;kernel!__x64_sys_execve 7", in_execve});
  profile.health.stack_size = 8192;
  EXPECT_THAT(check_health(profile), ElementsAre(says("30% of stacks", "no option helps")));
  EXPECT_THAT(check_health(profile).at(0).text, testing::Not(HasSubstr("65528")));

  profile = profile_of({"t;main;f 6", "t;[truncated];f 1", in_execve});
  profile.health.stack_size = 8192;
  EXPECT_THAT(check_health(profile), ElementsAre(says("75% of them that were taken inside execve", "dwarf,65528")));
}

TEST(Health, DoubtsFramePointersThatMostlyMissTheRoot) {
  auto profile = profile_of({"t;f;kernel!read 2", "t;f 1", "t;start_thread;f 1", "idle;kernel!a;kernel!b 90"});
  EXPECT_THAT(check_health(profile), IsEmpty());
  profile.health.frame_pointer_stacks = true;
  EXPECT_THAT(check_health(profile), ElementsAre(says("75% of stacks do not reach main", "--call-graph dwarf")));
}

TEST(Health, WeighsMissingNamesByTheirSamples) {
  auto profile = profile_of({"t;lib.so!0x10 140", "t;lib.so!named 559", "t;jit!0x7f00 300", "t;rare.so!0x20 1"});
  profile.health.name_problems = {{profile.locations[profile.entries[0].leaf].address.module, "it was rebuilt"}};
  EXPECT_THAT(check_health(profile), ElementsAre(says("30% of samples are in JIT code", "perf map"),
                                                 says("14% of samples are in lib.so", "it was rebuilt.")));
}

TEST(Health, ComparesSampledTimeWithTheTargetsOwnUnlessFiltered) {
  auto profile = profile_of({"t;f 500,period=500000000", "t;f 9,period=9000000000,event=off-cpu"});
  profile.health.target_cpu_time = 2'000'000'000;
  EXPECT_THAT(check_health(profile), ElementsAre(says("cover 0.50 s of the 2.00 s", "kernel was not sampled")));
  EXPECT_THAT(check_health(profile, true), IsEmpty());
}

TEST(Health, ASmallGapNeedsThreadsThatCanAccountForIt) {
  auto profile = profile_of({"t;f 930,period=930000000"});
  profile.events[EventId{}].sampling = {.frequency = 1000};
  profile.health.target_cpu_time = 1'000'000'000;
  profile.health.ended_threads = 2;
  EXPECT_THAT(check_health(profile), IsEmpty());
  profile.health.ended_threads = 140;
  EXPECT_THAT(check_health(profile), ElementsAre(says("cover 0.93 s of the 1.00 s", "140 threads ended")));
  profile.health.target_cpu_time = 970'000'000;
  EXPECT_THAT(check_health(profile), IsEmpty());

  profile.health = {.lost_samples = 70, .target_cpu_time = 1'000'000'000, .ended_threads = 140};
  EXPECT_THAT(check_health(profile), ElementsAre(says("70 samples were lost", "-m")));
  profile.health = {.target_cpu_time = 2'000'000'000, .ended_threads = 1};
  EXPECT_THAT(check_health(profile), ElementsAre(says("cover 0.93 s", "stalled")));
  profile.events[EventId{}].sampling = {.frequency = 1000, .excludes_user = true};
  EXPECT_THAT(check_health(profile), IsEmpty());
}

TEST(Health, AClockOnWholeCpusBlamesNeitherThreadsNorChance) {
  auto profile = profile_of({"t;f 930,period=930000000"});
  profile.events[EventId{}].sampling = {.frequency = 1000};
  profile.health = {.used_bpf = true, .target_cpu_time = 1'100'000'000, .ended_threads = 5000};
  EXPECT_THAT(check_health(profile), IsEmpty());
  profile.health.target_cpu_time = 2'000'000'000;
  EXPECT_THAT(check_health(profile), ElementsAre(says("cover 0.93 s", "--no-bpf")));
}

TEST(Health, ThinnedCyclesSayNothingOfTheTimeThatTheyCover) {
  auto profile = profile_of({"t;f 125,event=cycles,period=3000000000"});
  profile.events[EventId{}].sampling = {.frequency = 1000, .counts_cycles = true};
  profile.health = {.is_thinned = true, .target_cpu_time = 1'000'000'000};
  EXPECT_THAT(check_health(profile), ElementsAre(says("sampled less often", "larger period")));
}

TEST(Health, CyclesCoverTheirSamplesOverTheirFrequency) {
  auto profile = profile_of({"t;f 9000,event=cycles:u,period=27000000000"});
  profile.events[EventId{}].sampling = {.frequency = 1000, .counts_cycles = true, .excludes_kernel = true};
  profile.health = {.target_cpu_time = 10'000'000'000, .ended_threads = 2000};
  EXPECT_THAT(check_health(profile), ElementsAre(says("cover 9.00 s of the 10.00 s", "2,000 threads ended")));
  profile.health.ended_threads = 20;
  EXPECT_THAT(check_health(profile), IsEmpty());
  profile.health.ended_threads = 2000;
  profile.events[EventId{}].sampling = {.period = 3'000'000, .counts_cycles = true};
  EXPECT_THAT(check_health(profile), IsEmpty());
}

TEST(Health, OneClockDoesNotFillTheGapOfAnother) {
  auto profile = profile_of({"t;f 500,period=500000000", "t;kernel!f 1000,period=1000000000,event=task-clock"});
  profile.events[EventId{1}].kind = profile::EventKind::cpu_time;
  profile.health.target_cpu_time = 1'000'000'000;
  EXPECT_THAT(check_health(profile), ElementsAre(says("cpu-clock: The samples cover 0.50 s", ":u")));
}

TEST(Health, ARareEventIsJudgedByItsOwnTotal) {
  auto profile = profile_of({"t;main;f 100000", "t;[truncated];f 10,event=faults", "t;main;lib.so!0x10 20,event=faults",
                             "t;main;f 70,event=faults"});
  profile.health = {.lost_samples = 105, .lost_by_event = {{EventId{1}, 100}}};
  EXPECT_THAT(check_health(profile),
              ElementsAre(says("faults: 100 samples were lost", "(50%)"), says("5 samples were lost", "which event"),
                          says("faults: 10% of stacks", "truncated"), says("20% of faults samples", "lib.so")));
}

TEST(Health, OnlyEventsThatFollowFramePointersAreDoubted) {
  auto profile = profile_of({"t;g;f 1000", "t;g;f 10,event=faults"});
  profile.health.frame_pointer_stacks = true;
  profile.events[EventId{0}].sampling = profile::Sampling();
  profile.events[EventId{1}].sampling = {.frame_pointer_stacks = true};
  EXPECT_THAT(check_health(profile), ElementsAre(says("faults: 100% of stacks do not reach main", "dwarf")));
}

TEST(Health, ManySmallBinariesWithoutNamesAddUp) {
  std::vector<std::string> lines = {"t;f 820"};
  for (int number = 0; number < 30; ++number) {
    lines.push_back(fmt::format("t;lib{}.so!0x10 6", number));
  }
  EXPECT_THAT(check_health(profile_of({lines.begin(), lines.end()})),
              ElementsAre(says("18% of samples have no name", "30 smaller binaries")));
}

TEST(Health, AdviceFollowsWhyAndWhereStacksEnded) {
  using records::StackEnd;
  const auto advice = [](std::string_view stack, StackEnd end) {
    auto profile = profile_of({stack});
    profile.health.stack_size = 8192;
    profile.entries[0].stack_end = end;
    return check_health(profile).at(0).text;
  };
  EXPECT_THAT(advice("t;[truncated];bare.so!f;g 1", StackEnd::no_unwind_rule),
              testing::AllOf(HasSubstr("in bare.so"), testing::Not(HasSubstr("65528"))));
  EXPECT_THAT(advice("t;[truncated];f 1", StackEnd::copy_too_short), testing::EndsWith("dwarf,65528."));
  EXPECT_THAT(advice("t;[truncated];f 1", StackEnd::depth_limit), HasSubstr("perf_event_max_stack"));
  EXPECT_THAT(advice("t;[truncated];f 1", StackEnd::branch_stack_full), HasSubstr("record of calls"));
  EXPECT_THAT(advice("t;[truncated];f 1", StackEnd::deferred_part_missing), HasSubstr("never came"));
  EXPECT_THAT(advice("node;[truncated];jit!f 1", StackEnd::copy_too_short), HasSubstr("node keeps frame pointers"));
  EXPECT_THAT(advice("t;[truncated];f;runtime.mallocgc 1", StackEnd::no_unwind_rule), HasSubstr("Go keeps"));
  EXPECT_THAT(advice("pool-1;[truncated];jit!f;libjvm.so!g 1", StackEnd::no_unwind_rule),
              HasSubstr("+PreserveFramePointer"));

  auto profile = profile_of({"t;[truncated];f 3", "t;[truncated];g 1"});
  for (profile::Entry& entry : profile.entries) {
    entry.stack_end = entry.weight.samples == 3 ? StackEnd::depth_limit : StackEnd::no_unwind_rule;
  }
  EXPECT_THAT(check_health(profile), ElementsAre(says("For 75% of them: They follow", "For 25% of them: Unwinding")));
}

}  // namespace
}  // namespace scorch::analysis
