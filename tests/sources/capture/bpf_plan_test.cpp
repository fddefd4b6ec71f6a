#include "sources/capture/bpf_plan.h"

#include <gtest/gtest.h>

#include "perf/kernel/event_parser.h"
#include "sources/capture/wait_plan.h"
#include "support/results.h"

namespace scorch::capture {
namespace {

/// For each event, "c" if its stacks are copied and "w" if it is on whole CPUs.
std::string roles_of(std::string_view events, CaptureOptions options = {}) {
  options.bpf = BpfUse::where_allowed;
  std::vector<kernel::EventSpec> specs;
  for (const kernel::EventSpec& spec : test::must(kernel::parse_events(events))) {
    options.events.push_back({.spec = spec});
  }
  if (options.wall) std::ranges::copy(wait_requests({}), std::back_inserter(options.events));
  specs.reserve(options.events.size());
  for (const EventRequest& request : options.events) {
    specs.push_back(sampling_spec(request, request.spec.follows_leader ? specs.data() : nullptr, options, {}));
  }
  std::string text;
  for (const BpfRole role : bpf_roles(specs, options)) {
    text += fmt::format("[{}{}]", role.copies_stacks ? "c" : "", role.samples_whole_cpus ? "w" : "");
  }
  return text;
}

TEST(BpfPlan, OnlyAClockOfItsOwnGoesOnWholeCpus) {
  EXPECT_EQ(roles_of("cpu-clock,page-faults,task-clock"), "[cw][c][c]");
  EXPECT_EQ(roles_of("cycles").substr(0, 3), "[c]");
  EXPECT_EQ(roles_of("cycles", {.period = 3'000'000}).substr(0, 4), "[cw]");
  EXPECT_EQ(roles_of("{cpu-clock,page-faults}"), "[c][c]");
  EXPECT_EQ(roles_of("cpu-clock", {.target = {.all_cpus = true}}), "[c]");
}

TEST(BpfPlan, TheKernelCopiesWhereTheUserOrTheEventNeedsThat) {
  EXPECT_EQ(roles_of("cpu-clock", {.stack_size = 8192}), "[w]");
  EXPECT_EQ(roles_of("cpu-clock", {.raw_stacks = true}), "[w]");
  EXPECT_EQ(roles_of("cpu-clock", {.stacks = StackMode::frame_pointer}), "[w]");
  EXPECT_EQ(roles_of("cpu-clock", {.wall = true}), "[cw][][]");
  EXPECT_EQ(roles_of("{cpu-clock,page-faults}:S"), "[][]");
}

CopyLimits limits_at(size_t ring_bytes, uint64_t frequency) {
  kernel::EventSpec spec = sampling_spec({}, nullptr, {.frequency = frequency}, {});
  take_role({.copies_stacks = true}, spec.attr);
  return copy_limits(ring_bytes, {&spec, 1});
}

TEST(BpfPlan, TheLargestCopyFitsItsRingWithAllHeaders) {
  for (size_t ring = least_ring_for_bpf_copies; ring <= 1 << 30; ring *= 2) {
    const size_t pieces = limits_at(ring, 999).largest_copy / 4096 + 2;
    EXPECT_LT(pieces * (4096 + 72) + 4096, ring);
  }
  // What 256 CPUs get.
  EXPECT_GT(limits_at(2 << 20, 999).largest_copy, 1 << 20);
}

TEST(BpfPlan, TheBudgetFollowsTheRateAndTheRing) {
  EXPECT_NEAR(limits_at(8 << 20, 999).bytes_per_period, 128 << 10, 4096);
  EXPECT_GT(limits_at(8 << 20, 99).bytes_per_period, 1 << 20);
  EXPECT_GT(limits_at(32 << 20, 10'000).bytes_per_period, largest_stack_size);
  EXPECT_LT(limits_at(512 << 10, 999).bytes_per_period, 20 << 10);
}

}  // namespace
}  // namespace scorch::capture
