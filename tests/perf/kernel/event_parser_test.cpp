#include "perf/kernel/event_parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/hw_breakpoint.h>

#include "fake_machine.h"
#include "perf/kernel/event_listing.h"
#include "support/results.h"
#include "support/seeds.h"

namespace scorch::kernel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EventParsing : public testing::Test {
 protected:
  Result<std::vector<EventSpec>> parse(std::string_view list) const {
    // The fuzzer's first byte picks its machine.
    for (const char* machine : {"0", "1"}) {
      test::keep_as_seed("fuzz_event_parser", machine + std::string(list));
    }
    return parse_events(list, machine_.roots());
  }
  std::vector<EventSpec> all(std::string_view list) const { return test::must(parse(list)); }
  EventSpec one(std::string_view list) const {
    const std::vector<EventSpec> events = all(list);
    EXPECT_EQ(events.size(), 1U) << list;
    return events.at(0);
  }
  std::string error(std::string_view list) const { return test::error_of(parse(list)); }

  /// Each name, after a "+" if it follows a leader.
  std::vector<std::string> names(std::string_view list) const {
    std::vector<std::string> found;
    for (const EventSpec& event : all(list)) {
      found.push_back((event.follows_leader ? "+" : "") + event.name);
    }
    return found;
  }

  test::FakeMachine machine_;
};

TEST_F(EventParsing, GroupsKeepTheirOrderAndShareModifiers) {
  EXPECT_THAT(names("cs, { cycles:k , faults }:uS,{dummy},r1"),
              ElementsAre("cs", "cycles:k", "+faults", "dummy", "r1"));
  const std::vector<EventSpec> group = all("{cycles:k,faults}:uSD");
  EXPECT_FALSE(group[0].attr.exclude_kernel || group[0].attr.exclude_user);
  EXPECT_TRUE(group[1].attr.exclude_kernel && group[1].levels_given && group[1].samples_read_group);
  EXPECT_TRUE(group[0].attr.pinned && !group[1].attr.pinned);
}

TEST_F(EventParsing, LetterCaseDoesNotMatter) {
  machine_.add_core("cpu", 4);
  machine_.add_tracepoint("sched", "sched_switch", 316);
  EXPECT_EQ(one("Page-Faults:U").attr.config, PERF_COUNT_SW_PAGE_FAULTS);
  EXPECT_EQ(one("l1-DCACHE-store-misses").attr.config, 0x10100U);
  EXPECT_EQ(one("R1A8").attr.config, 0x1a8U);
  EXPECT_EQ(one("CPU/Event=0XC0,UMASK=1/").attr.config, 0x1c0U);
  EXPECT_EQ(one("MEM-LOADS").attr.config, 0x1cdU);
  EXPECT_EQ(one("SCHED:Sched_Switch").name, "sched:sched_switch");
  EXPECT_EQ(one("MEM:0x10:W").attr.bp_type, HW_BREAKPOINT_W);
}

TEST_F(EventParsing, CommonTermsNameAndPaceAnyEvent) {
  const EventSpec named = one("cs/name='a,b/c',period=7/u");
  EXPECT_EQ(named.name, "a,b/c");
  EXPECT_EQ(named.attr.sample_period, 7U);
  EXPECT_TRUE(named.attr.exclude_kernel && !named.attr.freq);
  EXPECT_TRUE(one("cycles/freq=99/").attr.freq);
  EXPECT_EQ(one("mem:0x10/8:w/name=watch/").name, "watch");
}

TEST_F(EventParsing, AFieldReplacesItsAliasesValue) {
  machine_.add_core("cpu", 4, {{"events/needy", "event=0x1,umask=?"}});
  EXPECT_EQ(one("cpu/mem-loads,ldlat=28/").attr.config1, 28U);
  EXPECT_EQ(one("cpu/ldlat=28,mem-loads/").attr.config1, 28U);
  EXPECT_EQ(one("cpu/needy,umask=2/").attr.config, 0x201U);
  EXPECT_THAT(error("cpu/needy/"), HasSubstr("needs a value for 'umask'"));
}

TEST_F(EventParsing, IbsTermsLandOnTheirBits) {
  machine_.add_pmu(
      "ibs_op", 11,
      {{"format/cnt_ctl", "config:19"}, {"format/l3missonly", "config:16"}, {"format/ldlat", "config1:0-11"}});
  machine_.add_pmu("ibs_fetch", 10, {{"format/rand_en", "config:57"}});
  const EventSpec op = one("ibs_op/cnt_ctl=1,l3missonly,ldlat=256/");
  EXPECT_EQ(op.pmu, "ibs_op");
  EXPECT_EQ(op.attr.config, 0x90000U);
  EXPECT_EQ(op.attr.config1, 256U);
  EXPECT_FALSE(op.attr.exclude_guest || op.attr.exclude_hv);
  EXPECT_EQ(one("ibs_fetch/rand_en=1/").attr.config, uint64_t{1} << 57);
  EXPECT_EQ(one("ibs_op//").attr.type, 11U);
}

TEST_F(EventParsing, HybridCoresEachGetTheEventAndAGroup) {
  machine_.add_hybrid_cores();
  const std::vector<EventSpec> events = all("instructions:u");
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].attr.config, 0x400000001U);
  EXPECT_EQ(events[1].attr.config, 0x800000001U);
  EXPECT_THAT(events[1].cpus, ElementsAre(4, 5));
  EXPECT_FALSE(events[1].one_of_several);
  EXPECT_EQ(one(events[1].name).attr.config, events[1].attr.config);
  EXPECT_EQ(all("r1a8")[1].attr.type, 8U);
  EXPECT_THAT(names("{cycles,cs,slots,mem-loads}"),
              ElementsAre("cpu_core/cycles/", "+cs", "+slots", "+cpu_core/mem-loads/", "cpu_atom/cycles/", "+cs",
                          "+cpu_atom/mem-loads/"));
  EXPECT_THAT(names("cpu/event=1/k"), ElementsAre("cpu_core/event=1/k", "cpu_atom/event=1/k"));
}

TEST_F(EventParsing, UncoreNamesStandForEveryInstance) {
  machine_.add_memory_controllers();
  for (const char* name :
       {"cas_count_read", "imc/cas_count_read/", "uncore_imc/cas_count_read/", "*imc*/cas_count_read/"}) {
    const std::vector<EventSpec> events = all(name);
    ASSERT_EQ(events.size(), 2U) << name;
    EXPECT_EQ(events[1].attr.type, 21U);
    EXPECT_EQ(events[1].attr.config, 0x304U);
    EXPECT_EQ(events[1].scale, 64.0 / (1 << 20));
    EXPECT_EQ(events[1].unit, "MiB");
    EXPECT_TRUE(events[1].one_of_several && events[1].is_uncore);
  }
  EXPECT_FALSE(one("uncore_imc_1/event=1/").one_of_several);
  EXPECT_THAT(names("{cas_count_read,clockticks}"),
              ElementsAre("cas_count_read", "+clockticks", "cas_count_read", "+clockticks"));
}

TEST_F(EventParsing, TracepointsTakeWildcards) {
  EXPECT_THAT(error("sched:sched_switch"), HasSubstr("mount -t tracefs"));
  machine_.add_tracepoint("sched", "sched_switch", 316);
  machine_.add_tracepoint("sched", "sched_wakeup", 318);
  machine_.add_tracepoint("irq", "softirq_entry", 100);
  EXPECT_EQ(one("sched:sched_wakeup/period=3/k").attr.config, 318U);
  EXPECT_THAT(names("sched:*:k"), ElementsAre("sched:sched_switch:k", "sched:sched_wakeup:k"));
  EXPECT_THAT(names("{*:s*[hy]}"), ElementsAre("irq:softirq_entry", "+sched:sched_switch"));
  EXPECT_THAT(error("sched:sched_swich"), HasSubstr("Did you mean 'sched:sched_switch'?"));
}

TEST_F(EventParsing, MistakesAreNamed) {
  machine_.add_core("cpu", 4, {{"format/odd", "config:9-3"}, {"format/newer", "config3:0-7"}});
  const std::map<std::string, std::string> messages{
      {"", "name is missing"},
      {",", "name is missing"},
      {"{}", "name is missing"},
      {"{cs", "closing '}'"},
      {"cs}", "closes nothing"},
      {"{cs,{cs}}", "misplaced '{'"},
      {"{cs}u", "after a group"},
      {"cpu/event=1", "closing '/'"},
      {"cycles:z", "'z' is not a modifier"},
      {"cycles:pppp", "too much precision"},
      {"cylces", "Did you mean 'cycles'?"},
      {"mem-load", "Did you mean 'mem-loads'?"},
      {"cpo/event=1/", "Did you mean 'cpu'?"},
      {"cpu/umsak=1/", "Did you mean 'umask'?"},
      {"cpu/event=0x1000/", "the most is 0xfff"},
      {"cpu/umask=x/", "must be a decimal"},
      {"cpu/odd=1/", "malformed"},
      {"cpu/newer=1/", "config3"},
      {"cpu/mem-loads,cycles/", "two events"},
      {"cs/period=0/", "out of range"},
      {"cs/umask=1/", "not a term"},
      {"L1-icache-stores", "no event"},
      {"mem:main", "needs an address"},
      {"mem:0x10:wx", "r, w, rw or x"},
      {"mem:0x10/0", "length"},
  };
  for (const auto& [list, message] : messages) {
    EXPECT_THAT(error(list), HasSubstr(message)) << list;
  }
}

TEST_F(EventParsing, TheListingDescribesWhatTheParserTakes) {
  machine_.add_memory_controllers();
  machine_.add_tracepoint("sched", "sched_switch", 65000);
  EXPECT_EQ(list_events("CAS_", machine_.roots()).events.at(1).unit, "MiB");
  EXPECT_EQ(list_events("tracepoint", machine_.roots()).events.at(0).description, "Fields: comm, path");
  for (const ListedEvent& event : list_events("", machine_.roots()).events) {
    EXPECT_TRUE(event.is_template || error(event.name) == "no error") << event.name;
  }
}

}  // namespace
}  // namespace scorch::kernel
