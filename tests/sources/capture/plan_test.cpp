#include "sources/capture/plan.h"

#include <gmock/gmock.h>

#include "sources/capture/host_features.h"
#include "sources/capture/ring_records.h"

namespace scorch::capture {
namespace {

perf_event_attr planned(const EventRequest& request, const CaptureOptions& options = {}) {
  return sampling_spec(request, nullptr, options, {.max_frequency = 50'000}).attr;
}

TEST(Plan, TheRateIsCappedByTheKernelsLimit) {
  EXPECT_EQ(planned(clock_request()).sample_freq, 999U);
  EXPECT_EQ(planned(clock_request(), {.frequency = highest_frequency}).sample_freq, 50'000U);
}

TEST(Plan, ASoftwareEventWithAFixedPeriodDoesNotAskForThePeriodField) {
  const perf_event_attr attr = planned(clock_request(), {.period = 100});
  EXPECT_FALSE(attr.freq);
  EXPECT_EQ(attr.sample_period, 100U);
  EXPECT_EQ(attr.sample_type & PERF_SAMPLE_PERIOD, 0U);
}

TEST(Plan, ATracepointTakesEveryHitWithItsFields) {
  EventRequest request = clock_request();
  request.spec.attr.type = PERF_TYPE_TRACEPOINT;
  EXPECT_EQ(planned(request).sample_period, 1U);
  EXPECT_NE(planned(request).sample_type & PERF_SAMPLE_RAW, 0U);
}

TEST(Plan, AnEventsOwnSettingsWin) {
  EventRequest request = clock_request();
  request.spec.attr.sample_period = 77;
  request.target = kernel::Target{.all_cpus = true};
  request.stacks = StackMode::none;
  const CaptureOptions options{.target = {.command = {"app"}}, .frequency = 10};
  const perf_event_attr attr = planned(request, options);
  EXPECT_EQ(attr.sample_period, 77U);
  EXPECT_FALSE(attr.inherit || attr.enable_on_exec || (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0);
  EXPECT_TRUE(planned(clock_request(), options).inherit && planned(clock_request(), options).enable_on_exec);
}

TEST(Plan, OnlyTheLeaderOfAGroupThatIsReadSamples) {
  EventRequest request = clock_request();
  request.spec.samples_read_group = true;
  const kernel::EventSpec leader = sampling_spec(request, nullptr, {}, {});
  const perf_event_attr member = sampling_spec(request, &leader, {}, {}).attr;
  EXPECT_NE(leader.attr.sample_type & PERF_SAMPLE_READ, 0U);
  EXPECT_EQ(member.sample_period, 0U);
  EXPECT_EQ(member.sample_type, leader.attr.sample_type);
  EXPECT_FALSE(member.disabled);
}

TEST(Plan, LbrStacksAreUserCalls) {
  const perf_event_attr attr = planned(clock_request(), {.stacks = StackMode::lbr});
  EXPECT_NE(attr.sample_type & PERF_SAMPLE_BRANCH_STACK, 0U);
  EXPECT_EQ(attr.branch_sample_type, 0x1U | 0x800 | 0x4000 | 0x8000);
}

TEST(HostFeatures, TheCpuIdIsSpelledAsPerfSpellsIt) {
  perfdata::Features features;
  describe_cpu("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17\nmodel name\t: A: B\nstepping\t: 1\n",
               features);
  EXPECT_EQ(features.cpu_id, "AuthenticAMD,25,17,1");
  EXPECT_EQ(features.cpu_description, "A: B");
}

TEST(Plan, AsksForBuildIdsOnlyOfKernelsThatKeepThemFromOtherListeners) {
  for (const char* release : {"5.10.0-32-amd64", "6.1.0-40-cloud-arm64", "6.12.48+deb13-amd64", "7.2.9"}) {
    EXPECT_TRUE(leaks_build_id_flag(release)) << release;
  }
  for (const char* release : {"7.3.0", "7.10.1-arch1", "10.0.0"}) {
    EXPECT_FALSE(leaks_build_id_flag(release)) << release;
  }
}

TEST(CaptureThreads, GrowWithTheSampledCpusAsFarAsTheRecorderMayRunOnThem) {
  const auto counts = [](size_t sampled, size_t usable) {
    const CaptureThreads threads = threads_for(sampled, usable);
    return std::pair(threads.draining, threads.unwinding);
  };
  EXPECT_EQ(counts(2, 2), std::pair(1U, 1U));
  EXPECT_EQ(counts(32, 32), std::pair(2U, 4U));
  EXPECT_EQ(counts(512, 512), std::pair(8U, 16U));
  EXPECT_EQ(counts(128, 1), std::pair(1U, 1U));
  EXPECT_EQ(counts(4, 128), std::pair(1U, 1U));
}

}  // namespace
}  // namespace scorch::capture
