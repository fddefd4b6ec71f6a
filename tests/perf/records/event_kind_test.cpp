#include <gtest/gtest.h>

#include <ctime>

#include "perf/records/event.h"

namespace scorch::records {
namespace {

Event software_event(uint64_t config, std::string name) {
  Event event{.name = std::move(name)};
  event.attr.type = PERF_TYPE_SOFTWARE;
  event.attr.config = config;
  event.attr.sample_period = 1;
  event.attr.sample_type = PERF_SAMPLE_PERIOD;
  event.attr.use_clockid = 1;
  event.attr.clockid = CLOCK_MONOTONIC;
  return event;
}

TEST(EventKinds, UnmarkedBlockedTimeNeedsItsAttributeAsWellAsItsName) {
  EXPECT_EQ(software_event(PERF_COUNT_SW_CONTEXT_SWITCHES, "off-cpu").kind(), EventKind::blocked_time);
  EXPECT_EQ(software_event(PERF_COUNT_SW_BPF_OUTPUT, "offcpu-time").kind(), EventKind::blocked_time);
  EXPECT_EQ(software_event(PERF_COUNT_SW_CONTEXT_SWITCHES, "cs").kind(), EventKind::occurrences);
  EXPECT_EQ(software_event(PERF_COUNT_SW_PAGE_FAULTS, "off-cpu").kind(), EventKind::occurrences);
  EXPECT_EQ(software_event(PERF_COUNT_SW_PAGE_FAULTS, "offcpu-time").kind(), EventKind::occurrences);
  EXPECT_EQ(software_event(PERF_COUNT_SW_TASK_CLOCK, "off-cpu").kind(), EventKind::cpu_time);
}

TEST(EventKinds, AStoredKindHasAFixedNumberAndOutranksTheName) {
  Event event = software_event(PERF_COUNT_SW_CONTEXT_SWITCHES, "off-cpu");
  event.set_kind(EventKind::occurrences);
  EXPECT_EQ(event.attr.sig_data, 0x73636f7263680000U);
  EXPECT_EQ(event.kind(), EventKind::occurrences);

  event.set_kind(EventKind::blocked_time);
  event.name = "waits";
  EXPECT_EQ(event.attr.sig_data, 0x73636f7263680002U);
  EXPECT_EQ(event.kind(), EventKind::blocked_time);

  event.attr.sig_data = 0x73636f72636800ff;
  EXPECT_EQ(event.kind(), EventKind::occurrences);
}

}  // namespace
}  // namespace scorch::records
