// Groups and formulas for machines that this one is not.
#include "perf/metrics/plan.h"

#include <gmock/gmock.h>

#include <set>

#include "perf/kernel/event_parser.h"
#include "perf/kernel/fake_machine.h"
#include "support/results.h"

namespace scorch::metrics {
namespace {

using kernel::EventSpec;
using test::must;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Conditions counting{.counting = true};

class MetricPlan : public testing::Test {
 protected:
  void add_x86(unsigned vendor, unsigned family, unsigned model) const {
    machine_.describe_cpus(
        "modalias", fmt::format("cpu:type:x86,ven{:04X}fam{:04X}mod{:04X}:feature:,0000", vendor, family, model));
  }

  static test::FakeMachine::Files slot_events() {
    test::FakeMachine::Files files{{"events/slots", "event=0x00,umask=0x4"}};
    for (unsigned code = 0x80; const char* name : {"retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops",
                                                   "br-mispredict", "fetch-lat", "mem-bound"}) {
      files[fmt::format("events/topdown-{}", name)] = fmt::format("event=0x00,umask={:#x}", code++);
    }
    return files;
  }

  Result<Plan> attempt(const Request& request, Conditions conditions, std::span<const EventSpec> own = {},
                       const std::vector<int>& cpus = {}) const {
    kernel::EventRoots roots = machine_.roots();
    roots.accepts_group = [this](std::span<const EventSpec> group) {
      const auto takes_counter = [](const EventSpec& event) {
        return !event.is_topdown_metric && event.attr.config != 0x400;
      };
      return std::ranges::count_if(group, takes_counter) <= counters_;
    };
    return plan_metrics(request, conditions, own, cpus, roots);
  }

  static std::vector<size_t> group_of_each(const Plan& plan) {
    std::vector<size_t> groups;
    for (const EventSpec& event : plan.events) {
      groups.push_back(groups.empty() ? 0 : groups.back() + (event.follows_leader ? 0 : 1));
    }
    return groups;
  }

  static std::set<size_t> groups_used_by(const Plan& plan, const records::Metric& metric) {
    std::set<size_t> used;
    for (const std::vector<uint32_t>& places : metric.events) {
      used.insert(group_of_each(plan).at(places.at(0)));
    }
    return used;
  }

  static std::vector<std::string> names_of(const Plan& plan) {
    std::vector<std::string> names(plan.metrics.list.size());
    std::ranges::transform(plan.metrics.list, names.begin(), &records::Metric::full_name);
    return names;
  }

  test::FakeMachine machine_;
  int counters_ = 6;
};

TEST_F(MetricPlan, EachRatioHasOneGroupThatFits) {
  add_x86(2, 0x19, 0x11);
  machine_.add_core("cpu", 4);
  EXPECT_THAT(group_of_each(must(attempt({.topdown_level = 1}, counting))), Each(0));
  EXPECT_FALSE(must(attempt({.topdown_level = 1}, counting)).metrics.take_turns);

  // As when the watchdog holds one of the six.
  counters_ = 5;
  const Plan plan = must(attempt({.names = {"IPC", "cache", "TLB"}, .topdown_level = 2}, counting));
  EXPECT_TRUE(plan.metrics.take_turns);
  EXPECT_EQ(plan.metrics.list.size(), 1U + 5 + 8 + 4 + 2);
  const std::vector<size_t> groups = group_of_each(plan);
  for (const size_t group : groups) {
    EXPECT_LE(std::ranges::count(groups, group), 5);
  }
  for (const records::Metric& metric : plan.metrics.list) {
    EXPECT_EQ(groups_used_by(plan, metric).size(), 1U) << metric.name;
  }
  EXPECT_EQ(std::ranges::count(plan.events, uint64_t{0x1000001a0}, [](const EventSpec& it) { return it.attr.config; }),
            1);
}

TEST_F(MetricPlan, SamplesOfGroupsThatTakeTurnsGiveTheSameShares) {
  add_x86(0, 6, 0x55);
  machine_.add_core("cpu", 4);
  const auto shares_with = [&](int counters) {
    counters_ = counters;
    const Plan plan = must(attempt({.topdown_level = 2}, {}));
    const std::vector<size_t> groups = group_of_each(plan);
    std::vector<double> shares;
    for (const records::Metric& metric : plan.metrics.list) {
      std::vector<Amount> amounts;
      for (const std::vector<uint32_t>& places : metric.events) {
        const uint64_t code = plan.events.at(places.at(0)).attr.config;
        // Each group runs for a different part of the time.
        amounts.push_back({static_cast<double>(1000 + code % 997) / static_cast<double>(1 + groups[places[0]])});
      }
      shares.push_back(must(Formula::parse(metric.formula)).evaluate(amounts).value());
    }
    return shares;
  };
  const std::vector<double> at_once = shares_with(100);
  EXPECT_EQ(at_once.size(), 12U);
  EXPECT_THAT(shares_with(3), testing::Pointwise(testing::DoubleNear(1e-9), at_once));
}

TEST_F(MetricPlan, GroupsLeaveACounterToAPinnedEvent) {
  machine_.add_core("cpu", 4);
  counters_ = 4;
  const std::vector<EventSpec> own = must(kernel::parse_events("cycles:D", machine_.roots()));
  const Plan plan = must(attempt({.own = {must(parse_own_metric("x=({r1}+{r2}+{r3})/samples({r4})"))}}, {}, own));
  EXPECT_THAT(group_of_each(plan), ElementsAre(0, 0, 0, 1, 1, 1));
  EXPECT_EQ(plan.metrics.list.at(0).formula, "({r1}+{r2}+({r3} * {cycles} / {cycles#2}))/samples({r4})");
}

TEST_F(MetricPlan, SlotsLeadWhenCountingAndStayOutOfSampling) {
  add_x86(0, 6, 0x8f);
  machine_.add_core("cpu", 4, slot_events());
  const Plan counted = must(attempt({.topdown_level = 2}, counting));
  EXPECT_EQ(counted.events.front().name, "slots");
  EXPECT_EQ(counted.events.size(), 10U);
  EXPECT_THAT(group_of_each(counted), Each(0));
  EXPECT_EQ(must(attempt({.names = {"tma_retiring"}}, counting)).events.front().name, "slots");

  const Plan sampled = must(attempt({.topdown_level = 2}, {}));
  EXPECT_EQ(names_of(sampled), names_of(counted));
  EXPECT_TRUE(std::ranges::all_of(sampled.events, kernel::can_sample));
}

TEST_F(MetricPlan, EachKindOfCoreHasItsOwn) {
  add_x86(0, 6, 0x97);
  test::FakeMachine::Files big = slot_events();
  big["cpus"] = "0-3";
  machine_.add_core("cpu_core", 4, big);
  machine_.add_core("cpu_atom", 8, {{"cpus", "4-5"}});
  const Request request{.names = {"ipc", "retiring"}, .own = {must(parse_own_metric("cpi={cycles}/{instructions}"))}};
  const Plan plan = must(attempt(request, counting));
  EXPECT_THAT(names_of(plan),
              ElementsAre("cpu_core/ipc", "cpu_core/retiring", "cpu_atom/ipc", "cpu_atom/retiring", "cpi"));
  for (size_t index = 1; index < plan.events.size(); ++index) {
    EXPECT_TRUE(!plan.events[index].follows_leader || plan.events[index].pmu == plan.events[index - 1].pmu);
  }
  EXPECT_EQ(plan.metrics.list.back().events.at(0).size(), 2U);
  EXPECT_THAT(names_of(must(attempt(request, counting, {}, {4}))),
              ElementsAre("cpu_atom/ipc", "cpu_atom/retiring", "cpi"));
}

TEST_F(MetricPlan, BandwidthAddsUpTheControllersAndCannotBeSampled) {
  machine_.add_core("cpu", 4);
  for (unsigned number = 0; number < 2; ++number) {
    machine_.add_pmu(fmt::format("amd_umc_{}", number), 20 + number,
                     {{"cpumask", "0"}, {"format/event", "config:0-7"}});
  }
  const Plan plan = must(attempt({.names = {"memory"}}, counting));
  EXPECT_THAT(plan.metrics.list.at(0).events, ElementsAre(ElementsAre(0, 1), ElementsAre(2)));
  EXPECT_TRUE(plan.events.at(2).is_elapsed_time);
  EXPECT_THAT(must(attempt({.names = {"memory"}}, {})).missing.at(0).reason, HasSubstr("cannot sample"));
}

TEST_F(MetricPlan, AnUnknownProcessorGetsWhatTheGenericEventsAllow) {
  machine_.add_core("cpu", 4);
  const Plan plan = must(attempt({.names = {"ipc", "l2_mpki"}, .topdown_level = 2}, counting));
  EXPECT_THAT(names_of(plan), ElementsAre("ipc", "frontend_stalls", "backend_stalls"));
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("Stalled cycles stand in")));
  EXPECT_EQ(plan.missing.at(0).name, "l2_mpki");
  EXPECT_THAT(test::error_of(attempt({.names = {"retirng"}}, counting)), HasSubstr("Did you mean 'retiring'?"));
}

TEST_F(MetricPlan, OwnFormulasShareSoftwareEventsAndUseEachOther) {
  const std::vector<EventSpec> own = must(kernel::parse_events("cs,faults", machine_.roots()));
  const Request request{
      .own = {must(parse_own_metric("a={page-faults}/{task-clock}")), must(parse_own_metric("b=1/a"))}};
  const Plan plan = must(attempt(request, counting, own));
  EXPECT_EQ(plan.events.size(), 1U);
  EXPECT_EQ(plan.metrics.list.at(1).formula, "1/({page-faults}/{task-clock})");
  EXPECT_THAT(plan.metrics.list.at(1).events, ElementsAre(ElementsAre(1), ElementsAre(2)));
  EXPECT_THAT(test::error_of(attempt({.own = {must(parse_own_metric("a=2*page-faults"))}}, counting)),
              HasSubstr("at column 3 of '2*page-faults'. An event goes in braces: {page-faults}."));
}

}  // namespace
}  // namespace scorch::metrics
