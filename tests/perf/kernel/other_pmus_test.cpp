// What is asked of PMUs that this machine lacks. Each stand-in for a kernel follows the function that its comment
// names.
#include <gmock/gmock.h>

#include <cerrno>

#include "fake_machine.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/open_event.h"
#include "support/results.h"

namespace scorch::kernel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class OtherPmus : public testing::Test {
 protected:
  std::vector<EventSpec> parse(std::string_view list) const { return test::must(parse_events(list, roots_)); }

  /// Each name, after a "+" if it follows a leader.
  static std::vector<std::string> names(const std::vector<EventSpec>& events) {
    std::vector<std::string> found;
    found.reserve(events.size());
    for (const EventSpec& event : events) {
      found.push_back((event.follows_leader ? "+" : "") + event.name);
    }
    return found;
  }

  void add_big_and_little() const {
    machine_.add_pmu("armv8_cortex_a53", 8, {{"cpus", "0-3"}});
    machine_.add_pmu("armv8_cortex_a72", 9, {{"cpus", "4-5"}});
  }

  static test::FakeMachine::Files topdown_files() {
    return {{"events/slots", "event=0x00,umask=0x4"},
            {"events/topdown-retiring", "event=0x00,umask=0x80"},
            {"events/topdown-be-bound", "event=0x00,umask=0x83"}};
  }

  /// `perf_init_event` in kernel/events/core.c, for a PMU without PERF_PMU_CAP_EXTENDED_HW_TYPE.
  static bool arm_before_6_6(const perf_event_attr& attr, int /*cpu*/) { return attr.config >> 32 == 0; }

  static std::string advice(const EventSpec& event, int code) {
    return explain_refusal(event, {.tid = 7, .pid = 7}, code, {.has_cpu_pmu = true});
  }

  test::FakeMachine machine_;
  EventRoots roots_ = machine_.roots();
};

TEST_F(OtherPmus, ApplesEventsLeaveOutGuestsAndLoseNothingElse) {
  machine_.add_pmu("apple_icestorm_pmu", 8, {{"cpus", "0-3"}});
  machine_.add_pmu("apple_firestorm_pmu", 9, {{"cpus", "4-7"}});
  // `m1_pmu_set_event_filter` in drivers/perf/apple_m1_cpu_pmu.c
  const auto opens = [](EventSpec& event) {
    while (!event.attr.exclude_guest) {
      if (!weaken(event, EOPNOTSUPP)) return false;
    }
    return true;
  };
  EventSpec event = parse("cycles").at(0);
  event.attr.read_format = PERF_FORMAT_LOST;
  event.attr.inherit = event.attr.inherit_thread = 1;
  EXPECT_TRUE(opens(event));
  EXPECT_TRUE(event.attr.read_format == PERF_FORMAT_LOST && event.attr.inherit);

  EventSpec in_guests = parse("cycles:G").at(0);
  EXPECT_FALSE(opens(in_guests));
  EXPECT_THAT(advice(in_guests, EOPNOTSUPP), HasSubstr("Leave out G"));
}

TEST_F(OtherPmus, AttemptsEndOnAPmuThatRefusesEverything) {
  EventSpec event = parse("cycles").at(0);
  int attempts = 1;
  while (attempts < 10 && weaken(event, EOPNOTSUPP)) {
    ++attempts;
  }
  EXPECT_EQ(attempts, 3);
  EXPECT_FALSE(event.attr.exclude_guest);
}

TEST_F(OtherPmus, LoneArmPmuGetsNoExtendedType) {
  machine_.add_pmu("armv8_pmuv3", 8, {{"cpus", "0-3"}});
  for (const char* name : {"instructions", "armv8_pmuv3/instructions/", "cpu/instructions/"}) {
    const EventSpec event = parse(name).at(0);
    EXPECT_EQ(event.attr.config, PERF_COUNT_HW_INSTRUCTIONS) << name;
    EXPECT_FALSE(needs_own_cpus(event)) << name;
  }
}

TEST_F(OtherPmus, BigAndLittleGoByTheirCpusWhereTheExtendedTypeIsRefused) {
  add_big_and_little();
  roots_.can_open = arm_before_6_6;
  for (const EventSpec& event : parse("instructions,armv8_cortex_a72/instructions/")) {
    EXPECT_EQ(event.attr.config, PERF_COUNT_HW_INSTRUCTIONS);
    EXPECT_TRUE(needs_own_cpus(event));
  }
  EXPECT_FALSE(needs_own_cpus(parse("r11").at(0)));

  // A newer kernel takes both forms, and one that denies this user everything says nothing about either.
  for (const bool opens : {true, false}) {
    roots_.can_open = [opens](const perf_event_attr&, int) { return opens; };
    EXPECT_EQ(parse("instructions").at(1).attr.config, 0x900000001U);
    EXPECT_FALSE(needs_own_cpus(parse("instructions").at(1)));
  }
}

TEST_F(OtherPmus, OnlyUncoreEventsAreToldToAddTheWholeSystem) {
  add_big_and_little();
  machine_.add_memory_controllers();
  EXPECT_THAT(advice(parse("cas_count_read").at(0), EINVAL), HasSubstr("Add -a"));
  EXPECT_THAT(advice(parse("cycles").at(0), EINVAL), testing::Not(HasSubstr("-a")));
  EXPECT_THAT(advice(parse("{cycles,instructions}").at(1), EINVAL), HasSubstr("smaller group"));
}

TEST_F(OtherPmus, KindsOfCoreWithoutAChosenCpuAreDropped) {
  add_big_and_little();
  std::vector<EventSpec> events = parse("{cycles,cs},faults,armv8_cortex_a53/cycles/");
  drop_unchosen_core_kinds(events, std::vector{4});
  EXPECT_THAT(names(events), ElementsAre("armv8_cortex_a72/cycles/", "+cs", "faults", "armv8_cortex_a53/cycles/"));
}

TEST_F(OtherPmus, NameThatOneKindOfCoreLacksIsWarnedOf) {
  machine_.add_hybrid_cores();
  EXPECT_THAT(missing_core_kinds_warnings(parse("slots,cycles,cpu_core/slots/")), ElementsAre(HasSubstr("has slots,")));
}

// `intel_pmu_hw_config` in arch/x86/events/intel/core.c refuses a metric whose leader is not `slots`.
TEST_F(OtherPmus, TopdownMetricsAreLedBySlots) {
  machine_.add_core("cpu", 4, topdown_files());
  EXPECT_THAT(names(parse("cs,topdown-retiring,cycles,topdown-be-bound")),
              ElementsAre("cs", "slots", "+topdown-retiring", "+topdown-be-bound", "cycles"));
  EXPECT_THAT(names(parse("topdown-retiring,slots")), ElementsAre("slots", "+topdown-retiring"));
  EXPECT_THAT(names(parse("{cycles,r8000,slots}")), ElementsAre("slots", "+cycles", "+r8000"));

  const std::vector<EventSpec> events = parse("topdown-retiring:uD");
  EXPECT_THAT(names(events), ElementsAre("slots:u", "+topdown-retiring:uD"));
  EXPECT_EQ(events[0].attr.config, 0x400U);
  EXPECT_TRUE(events[0].attr.exclude_kernel && events[0].attr.pinned && !events[1].attr.pinned);

  EventSpec sampled = events[1];
  sampled.attr.sample_period = 1000;
  EXPECT_THAT(advice(sampled, EINVAL), HasSubstr("take no samples"));
}

TEST_F(OtherPmus, TopdownEventsOfSmallCoresAreOrdinaryOnes) {
  test::FakeMachine::Files big = topdown_files();
  big["cpus"] = "0-3";
  machine_.add_core("cpu_core", 4, big);
  machine_.add_core("cpu_atom", 8, {{"cpus", "4-5"}, {"events/topdown-retiring", "event=0xc2"}});
  EXPECT_THAT(names(parse("topdown-retiring")),
              ElementsAre("cpu_core/slots/", "+cpu_core/topdown-retiring/", "cpu_atom/topdown-retiring/"));
}

}  // namespace
}  // namespace scorch::kernel
