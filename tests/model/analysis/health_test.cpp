#include "model/analysis/health.h"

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

}  // namespace
}  // namespace scorch::analysis
