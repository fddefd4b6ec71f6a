// What a denial advises at each level of kernel.perf_event_paranoid.
#include <gmock/gmock.h>

#include <cerrno>

#include "perf/kernel/open_event.h"

namespace scorch::kernel {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

EventSpec clock_at_user_level() {
  EventSpec spec{.name = "cpu-clock"};
  spec.attr.type = PERF_TYPE_SOFTWARE;
  spec.attr.sample_period = 1;
  spec.attr.exclude_kernel = 1;
  return spec;
}

TEST(Paranoid, AboveLevel2CapPerfmonIsNeverAdvised) {
  const EventSpec spec = clock_at_user_level();
  const Placement thread{.tid = 812, .pid = 812};
  for (const int level : {3, 4}) {
    const auto without_perfmon = Not(HasSubstr("CAP_PERFMON"));
    EXPECT_THAT(explain_refusal(spec, thread, EACCES, {.paranoid = level}),
                AllOf(HasSubstr("paranoid=2'"), without_perfmon));
    EXPECT_THAT(explain_refusal(spec, {.cpu = 0}, EACCES, {.paranoid = level}),
                AllOf(HasSubstr("paranoid=0'"), without_perfmon));
    EXPECT_THAT(explain_refusal(spec, thread, EACCES, {.paranoid = level, .other_owner = "root"}),
                AllOf(HasSubstr("sudo"), without_perfmon));
    EXPECT_THAT(explain_refusal(spec, thread, EPERM, {.paranoid = level}),
                AllOf(HasSubstr("seccomp"), HasSubstr("CAP_SYS_ADMIN"), without_perfmon));
  }
}

TEST(Paranoid, CapPerfmonAboveLevel2IsToldTheLevelAndNotOfAPolicy) {
  for (const int level : {3, 4}) {
    const Circumstances facts{.paranoid = level, .privileged = true, .other_owner = "root"};
    EXPECT_THAT(explain_refusal(clock_at_user_level(), {.cpu = 0}, EACCES, facts),
                AllOf(HasSubstr("CAP_SYS_ADMIN"), HasSubstr("paranoid=2'"), Not(HasSubstr("policy"))));
  }
}

TEST(Paranoid, RootIsNeverToldToUseSudoOrToLowerTheLevel) {
  const Circumstances facts{.paranoid = 3, .privileged = true, .is_administrator = true};
  EXPECT_THAT(explain_refusal(clock_at_user_level(), {.cpu = 0}, EACCES, facts),
              AllOf(HasSubstr("policy"), Not(HasSubstr("sudo"))));
}

TEST(Paranoid, TheAdvisedLevelIsEnoughForAllThatWasAsked) {
  EventSpec tracepoint = clock_at_user_level();
  tracepoint.attr.type = PERF_TYPE_TRACEPOINT;
  tracepoint.attr.sample_type = PERF_SAMPLE_RAW;
  EXPECT_THAT(explain_refusal(tracepoint, {.cpu = 0}, EACCES, {.paranoid = 2}), HasSubstr("paranoid=-1'"));
  EventSpec physical = clock_at_user_level();
  physical.attr.sample_type = PERF_SAMPLE_PHYS_ADDR;
  EXPECT_THAT(explain_refusal(physical, {.tid = 1}, EACCES, {.paranoid = 3}), HasSubstr("paranoid=1'"));
}

}  // namespace
}  // namespace scorch::kernel
