#include "apps/pmcstat/events.h"

#include <gtest/gtest.h>

#include <tuple>

#include "apps/pmcstat/count_table.h"
#include "perf/kernel/fake_machine.h"
#include "support/results.h"

namespace scorch::test {
namespace {

TEST(PmcstatEvents, AliasesAndQualifiersSetTheirBits) {
  const FakeMachine machine;
  machine.add_core("cpu", 4, {{"events/l2.hit", "event=0x24,umask=1"}, {"events/l2.miss", "event=0x24,umask=4"}});
  machine.add_pmu("msr", 9, {{"format/event", "config:0-63"}, {"events/tsc", "event=0x00"}});
  // The spec, its type and configuration, and whether it counts user and kernel level.
  const std::vector<std::tuple<std::string, uint32_t, uint64_t, bool, bool>> cases = {
      {"Unhalted-Cycles,USR", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true, false},
      {"branch-mispredicts,os", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, false, true},
      {"ic-misses,usr,os", PERF_TYPE_HW_CACHE, 0x10001, true, true},
      {"cycles", 9, 0, true, true},
      {"cpu/event=0xc0,umask=1/,edge,anythread,inv,cmask=2", 4, 0x2a401c0, true, true},
      {"r24,unitmask=0x41,count=1", 4, 0x1004124, true, true},
      {"l2,mask=hit+miss", 4, 0x524, true, true},
  };
  for (const auto& [spec, type, config, user, kernel] : cases) {
    const perf_event_attr attr = must(pmcstat::resolve_event(spec, false, machine.roots())).at(0).attr;
    EXPECT_EQ(attr.type, type) << spec;
    EXPECT_EQ(attr.config, config) << spec;
    EXPECT_EQ(attr.exclude_user == 0, user) << spec;
    EXPECT_EQ(attr.exclude_kernel == 0, kernel) << spec;
  }
}

TEST(PmcstatEvents, CyclesAreTheCoresWhereThereIsNoTimeStampCounter) {
  const FakeMachine machine;
  machine.add_pmu("armv8_pmuv3", 8, {{"cpus", "0-3"}});
  for (const bool samples : {false, true}) {
    const perf_event_attr attr = must(pmcstat::resolve_event("cycles", samples, machine.roots())).at(0).attr;
    EXPECT_EQ(attr.type, PERF_TYPE_HARDWARE);
    EXPECT_EQ(attr.config, PERF_COUNT_HW_CPU_CYCLES);
  }
}

TEST(PmcstatTable, ScalesMarksWhatNeverRanAndRepeatsItsHeader) {
  pmcstat::CountTable table({{"p/a", false}}, 2);
  Output output;
  for (const counting::Count total : {counting::Count{5, 10, 5}, {5, 20, 5}, {8, 30, 15}}) {
    table.print_row(output, {&total, 1});
  }
  EXPECT_EQ(output.text(), fmt::format("# {0:>15} \n{1:17} \n{2:>17} \n# {0:>15} \n{3:17} ", "p/a", 10, "-", 3));
}

}  // namespace
}  // namespace scorch::test
