#include "sources/capture/ring_budget.h"

#include <gmock/gmock.h>

#include <bit>

#include "base/text.h"
#include "sources/capture/ring_records.h"

namespace scorch::capture {
namespace {

constexpr size_t kib = 1 << 10;
constexpr size_t mib = 1 << 20;
constexpr size_t most_cpus = 4096;

/// With the kernel's default allowance, which is 512 KiB and a page.
SystemLimits user_limits(size_t cpus, uint64_t memlock, size_t page = 4 * kib) {
  const uint64_t allowance = 512 * kib + page;
  return {.cpu_count = cpus,
          .page_size = page,
          .locked_memory = memlock + cpus * allowance,
          .allowance_per_cpu = allowance};
}

std::vector<kernel::EventSpec> clock_with_stacks(uint32_t stack_size = largest_stack_size, size_t events = 1) {
  kernel::EventSpec spec = sampling_spec(clock_request(), nullptr, {}, {});
  spec.attr.sample_stack_user = stack_size;
  return {events, spec};
}

RingRequest usual_request(size_t cpus) {
  return {.bytes = wanted_ring_bytes(clock_with_stacks(), cpus), .copies_stacks = true, .sampled_cpus = cpus};
}

RingSizes first_choice(const SystemLimits& limits) {
  return ring_choices(usual_request(limits.cpu_count), limits).front();
}

/// As the kernel charges: each ring's pages, and one more.
uint64_t charged_bytes(const RingSizes& sizes, const SystemLimits& limits) {
  const uint64_t sideband = sizes.sideband == 0 ? 0 : sizes.sideband + limits.page_size;
  return limits.cpu_count * (sizes.samples + limits.page_size + sideband);
}

TEST(RingBudget, AUserGetsStacksOf32KibAtTheFullRateOnAnyMachine) {
  for (const size_t page : {4 * kib, 16 * kib, 64 * kib}) {
    for (const uint64_t memlock : {size_t{0}, 64 * kib, 8 * mib}) {
      for (size_t cpus = 1; cpus <= most_cpus; ++cpus) {
        const SystemLimits limits = user_limits(cpus, memlock, page);
        const RingSizes sizes = first_choice(limits);
        const uint32_t stack_size = stack_size_for_ring(sizes.samples);
        ASSERT_LE(charged_bytes(sizes, limits), limits.locked_memory) << cpus;
        ASSERT_GE(stack_size, 32 * kib) << cpus;
        ASSERT_GE(sizes.samples, 16 * stack_size) << cpus;
        ASSERT_EQ(default_frequency_for_ring(sizes.samples, clock_with_stacks(stack_size)), 999U) << cpus;
      }
    }
  }
}

TEST(RingBudget, RootKeepsToTheBudget) {
  for (size_t cpus = 1; cpus <= most_cpus; ++cpus) {
    const SystemLimits limits{.cpu_count = cpus};
    RingRequest request = usual_request(cpus);
    for (const size_t bytes : {request.bytes, 32 * mib}) {
      request.bytes = bytes;
      const RingSizes sizes = ring_choices(request, limits).front();
      ASSERT_LE(charged_bytes(sizes, limits), std::max(640 * mib, cpus * 516 * kib)) << cpus;
      ASSERT_GE(stack_size_for_ring(sizes.samples), cpus <= 256 ? largest_stack_size : 32 * kib) << cpus;
    }
  }
}

TEST(RingBudget, TheSidebandSharesOnlyToSaveASmallRingWithStacks) {
  EXPECT_EQ(first_choice({.cpu_count = 2}), (RingSizes{8 * mib, 512 * kib}));
  EXPECT_EQ(first_choice(user_limits(2, 8 * mib)), (RingSizes{4 * mib, 256 * kib}));
  EXPECT_EQ(first_choice(user_limits(32, 8 * mib)), (RingSizes{512 * kib, 128 * kib}));
  EXPECT_EQ(first_choice(user_limits(128, 8 * mib)), (RingSizes{512 * kib, 0}));
  EXPECT_EQ(ring_choices({.bytes = 512 * kib, .sampled_cpus = 128}, user_limits(128, 8 * mib)).front(),
            (RingSizes{256 * kib, 128 * kib}));
}

TEST(RingBudget, ChosenCpusAndAChosenSizeGetLargeRings) {
  EXPECT_EQ(ring_choices(usual_request(1), {.cpu_count = 512}).front().samples, 8 * mib);
  const RingRequest chosen{.bytes = 4 * mib, .is_explicit = true, .sampled_cpus = 512};
  EXPECT_EQ(ring_choices(chosen, {.cpu_count = 512}).front().samples, 4 * mib);
}

TEST(RingBudget, ALowRateDoesNotShortenStacks) {
  std::vector<kernel::EventSpec> specs = clock_with_stacks();
  specs[0].attr.sample_freq = 19;
  EXPECT_EQ(stack_size_for_ring(wanted_ring_bytes(specs, 8)), largest_stack_size);
}

TEST(RingBudget, EachFallbackIsAValidRingAndCheaper) {
  const SystemLimits limits = user_limits(8, 8 * mib);
  uint64_t earlier = UINT64_MAX;
  for (const RingSizes& sizes : ring_choices(usual_request(8), limits)) {
    EXPECT_TRUE(std::has_single_bit(sizes.samples) && sizes.samples >= limits.page_size);
    EXPECT_LT(charged_bytes(sizes, limits), earlier);
    earlier = charged_bytes(sizes, limits);
  }
  EXPECT_EQ(earlier, 8 * 2 * limits.page_size);
  EXPECT_THAT(ring_choices(usual_request(8), {.cpu_count = 8, .locked_memory = 0}), testing::SizeIs(1));
}

TEST(RingBudget, TheDefaultRateFallsWhereARingWouldFillTooSoon) {
  EXPECT_EQ(default_frequency_for_ring(512 * kib, clock_with_stacks(largest_stack_size)), 499U);
  EXPECT_EQ(default_frequency_for_ring(512 * kib, clock_with_stacks(32 * kib, 4)), 249U);
  EXPECT_EQ(default_frequency_for_ring(4 * kib, clock_with_stacks()), 124U);
}

TEST(RingBudget, TwoKindsOfCoreDoNotFillEachOthersRings) {
  std::vector<kernel::EventSpec> specs = clock_with_stacks(32 * kib, 2);
  specs[0].cpus = {0, 1};
  specs[1].cpus = {2, 3};
  EXPECT_EQ(default_frequency_for_ring(512 * kib, specs), 999U);
  EXPECT_EQ(wanted_ring_bytes(specs, 4), wanted_ring_bytes(clock_with_stacks(32 * kib), 4));
}

TEST(RingBudget, TheReaderSleepsLongerOnlyWhereTheRingIsKnownToLast) {
  std::vector<kernel::EventSpec> specs = clock_with_stacks();
  EXPECT_EQ(reading_pace(8 * mib, specs).wake_bytes, 4 * mib);
  EXPECT_EQ(reading_pace(4 * mib, specs).wake_bytes, 1 * mib);
  EXPECT_EQ(reading_pace(512 * kib, clock_with_stacks(32 * kib)).wake_bytes, 32 * kib);
  specs[0].attr.freq = 0;
  EXPECT_EQ(reading_pace(8 * mib, specs).wake_bytes, 2 * mib);
  EXPECT_EQ(reading_pace(512 * kib, specs).rest, 0U);
}

TEST(RingBudget, FollowingTheAdviceGivesTheLargestStacks) {
  for (size_t cpus = 1; cpus <= most_cpus; ++cpus) {
    for (SystemLimits limits : {user_limits(cpus, 0), SystemLimits{.cpu_count = cpus}}) {
      RingRequest request = usual_request(cpus);
      const RingAdvice advice = advise_on_rings(first_choice(limits), ring_for_largest_stacks, request, limits);
      if (!advice.command.empty()) {
        ASSERT_THAT(advice.command, testing::StartsWith("sudo sysctl kernel.perf_event_mlock_kb="));
        limits.locked_memory = cpus * kib * parse_integer<uint64_t>(split(advice.command, '=')[1]).value_or(0);
      }
      if (!advice.option.empty()) {
        ASSERT_EQ(advice.option, "-m 2M");
        request.bytes = 2 * mib;
        request.is_explicit = true;
      }
      ASSERT_EQ(stack_size_for_ring(ring_choices(request, limits).front().samples), largest_stack_size) << cpus;
    }
  }
}

TEST(RingBudget, ARefusalWithinTheLimitsIsPutDownToOtherProcesses) {
  const RingAdvice advice = advise_on_rings({64 * kib, 0}, 2 * mib, usual_request(64), user_limits(64, 8 * mib));
  EXPECT_THAT(advice.sentence(), testing::HasSubstr("stop other profilers"));
  EXPECT_EQ(advice.command, "sudo sysctl kernel.perf_event_mlock_kb=3084");
}

}  // namespace
}  // namespace scorch::capture
