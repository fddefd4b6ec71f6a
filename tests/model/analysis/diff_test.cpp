#include "model/analysis/diff.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <random>

#include "model/analysis/run_spread.h"
#include "model/profile/builder.h"
#include "support/profiles.h"

namespace scorch::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Diff diff_of(const std::vector<std::string_view>& before, const std::vector<std::string_view>& after,
             const DiffOptions& options = {}) {
  return compare_profiles(test::profile_of(before), test::profile_of(after), {}, options);
}

/// "NAME BEFORE AFTER", and a star if significant.
std::vector<std::string> changes_in(const Diff& diff) {
  std::vector<std::string> lines;
  for (const Diff::Row& row : diff.rows) {
    std::string line;
    for (const std::string& part : row.name) {
      line += part + ' ';
    }
    lines.push_back(line + fmt::format("{} {}{}", row.change.before.amount, row.change.after.amount,
                                       row.change.significant() ? "*" : ""));
  }
  return lines;
}

TEST(Diff, ASpeedUpLeavesUntouchedFunctionsAloneAtAnyRate) {
  const std::vector<std::string_view> before = {"app;main;fixed 900", "app;main;untouched 300"};
  const std::vector<std::string_view> after = {"app;main;fixed 400,period=100000",
                                               "app;main;untouched 1200,period=300000"};
  const Diff diff = diff_of(before, after);
  EXPECT_THAT(changes_in(diff), ElementsAre("fixed 900000 100000*", "untouched 300000 300000"));
  EXPECT_EQ(diff.total.delta, -800000);
  EXPECT_FALSE(Diff::is_regression(diff.total, 0));

  const Diff shares = diff_of(before, after, {.shares = true});
  EXPECT_EQ(shares.rows[1].change.delta, 0.5);
  EXPECT_TRUE(Diff::is_regression(shares.rows[1].change, 0.49));
  EXPECT_FALSE(Diff::is_regression(shares.rows[1].change, 0.51));
}

TEST(Diff, ChildrenCountRecursionOnce) {
  EXPECT_THAT(changes_in(diff_of({"app;main;walk;walk;leaf 2"}, {"app;main;walk 3"}, {.children = true})),
              ElementsAre("leaf 2000 0", "main 2000 3000", "walk 2000 3000"));
}

TEST(Diff, FollowsARenamedBinaryAndItsUnnamedCode) {
  const Diff diff =
      diff_of({"v1;v1!main;v1!parse 5", "v1;v1!0x10 2", "v1;gone!main 1"},
              {"v2;v2!main;v2!parse 5", "v2;v2!0x20 1", "v2;v2!0x30 1"}, {.keys = *parse_keys("comm,dso,symbol")});
  EXPECT_THAT(changes_in(diff), ElementsAre("v2 gone main 1000 0", "v2 v2 [v2] 2000 2000", "v2 v2 parse 5000 5000"));
}

TEST(Diff, ComparesOnlyEventsThatCountTheSame) {
  const auto match = [](std::string before, std::string after) {
    profile::Profile old_profile = test::profile_of({"app;f 1"});
    profile::Profile new_profile = test::profile_of({"app;f 1"});
    old_profile.events[EventId{}].name = std::move(before);
    new_profile.events[EventId{}].name = std::move(after);
    return match_events(old_profile, new_profile);
  };
  EXPECT_TRUE(match("cycles:P", "cpu-cycles"));
  EXPECT_TRUE(match("cycles:ppu", "cpu/cycles,period=9/u"));
  EXPECT_TRUE(match("cpu-clock:pppH", "cpu-clock/freq=99/"));
  EXPECT_FALSE(match("cycles:u", "cycles"));
  EXPECT_FALSE(match("cpu/event=0x3c/", "cpu/event=0xc0/"));
  EXPECT_FALSE(match("sched:sched_switch", "sched:sched_wakeup"));
  EXPECT_THAT(match("cycles", "instructions").error().message, HasSubstr("different events"));
}

/// Twenty functions of falling cost, sampled as a Poisson process. Each costs the same whatever the periods.
profile::Profile simulated_run(std::mt19937_64& random, std::array<uint64_t, 2> periods, double first_factor = 1,
                               double machine_factor = 1) {
  profile::Builder builder;
  const EventId event = builder.event({.name = "cycles"});
  const ModuleId module = builder.module({.kind = ModuleKind::file, .path = "/app"});
  const profile::ThreadId thread = builder.thread({.comm = "app"});
  for (uint64_t rank = 1; rank <= 20; ++rank) {
    const std::string name = fmt::format("f{}", rank);
    const std::array frames = {profile::Builder::NamedFrame{name}};
    const std::array stack = {builder.location(module, rank, frames)};
    const double cost = machine_factor * 1e6 / static_cast<double>(rank * rank) * (rank == 1 ? first_factor : 1);
    for (size_t half = 0; half < periods.size(); ++half) {
      const uint64_t period = periods.at(half);
      const uint64_t samples = std::poisson_distribution<uint64_t>(cost / 2 / static_cast<double>(period))(random);
      if (samples > 0)
        builder.add({.weight = {samples, samples * period}, .time = half, .thread = thread, .event = event}, stack);
    }
  }
  return std::move(builder).finish();
}

TEST(Diff, EqualCostsRaiseNoAlarmAndARealChangeDoes) {
  // Equal rates, rates a hundred times apart in each direction, and periods that vary inside a run.
  constexpr std::array<std::array<uint64_t, 4>, 4> setups = {
      {{100, 100, 100, 100}, {2000, 2000, 20, 20}, {20, 20, 2000, 2000}, {10, 2000, 50, 500}}};
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  int alarms = 0;
  for (const std::array<uint64_t, 4>& periods : setups) {
    const auto compare = [&](double factor, bool shares) {
      const profile::Profile before = simulated_run(random, {periods[0], periods[1]});
      return compare_profiles(before, simulated_run(random, {periods[2], periods[3]}, factor), {}, {.shares = shares});
    };
    for (int trial = 0; trial < 150; ++trial) {
      const Diff diff = compare(1, trial % 2 == 0);
      const auto is_significant = [](const Diff::Row& row) { return row.change.significant(); };
      if (diff.total.significant() || std::ranges::any_of(diff.rows, is_significant)) ++alarms;
    }
    const Diff changed = compare(1.5, false);
    EXPECT_EQ(changed.rows[0].name[0], "f1");
    EXPECT_TRUE(changed.rows[0].change.significant());
  }
  // The promised rate gives 0.6 in 600.
  EXPECT_LE(alarms, 2);
}

TEST(Diff, TheSpreadOfRunsIsWelchs) {
  // Both variances are 2.5, so the standard error is 1. Tables give t = 2.306 for 8 degrees of freedom and 2.776 for 4.
  const std::vector<double> runs = {1, 2, 3, 4, 5};
  EXPECT_NEAR(noise_between_runs(runs, std::vector<double>{11, 12, 13, 14, 15}, 0.05), 2.306, 0.001);
  EXPECT_NEAR(noise_between_runs(runs, std::vector<double>{9}, 0.05), 2.776 * std::sqrt(2.5 * 1.2), 0.002);
  EXPECT_EQ(noise_between_runs(std::vector<double>{1}, std::vector<double>{9}, 0.05), 0);
}

/// Runs of about 16,000 samples on a machine whose speed varies by 5% from run to run.
Diff diff_on_a_busy_machine(std::mt19937_64& random, size_t runs_before, size_t runs_after, double first_factor) {
  std::vector<profile::Profile> profiles;
  profiles.reserve(runs_before + runs_after);
  std::vector<DiffRun> runs;
  for (size_t run = 0; run < runs_before + runs_after; ++run) {
    const double machine = std::lognormal_distribution<double>(0, 0.05)(random);
    profiles.push_back(simulated_run(random, {100, 100}, run < runs_before ? 1 : first_factor, machine));
    runs.push_back({&profiles.back()});
  }
  return compare_runs(std::span(runs).first(runs_before), std::span(runs).subspan(runs_before), {});
}

bool fails_above_five(const Diff& diff) {
  const auto regressed = [](const Diff::Row& row) { return Diff::is_regression(row.change, 0.05); };
  return Diff::is_regression(diff.total, 0.05) || std::ranges::any_of(diff.rows, regressed);
}

TEST(Diff, SeveralRunsTellABusyMachineFromARegression) {
  std::mt19937_64 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  const auto failures = [&](int trials, size_t before, size_t after, double factor) {
    int failed = 0;
    for (int trial = 0; trial < trials; ++trial) {
      failed += fails_above_five(diff_on_a_busy_machine(random, before, after, factor)) ? 1 : 0;
    }
    RecordProperty(fmt::format("failed_of_{}_with_{}_and_{}_runs_at_{}", trials, before, after, factor), failed);
    return failed;
  };
  EXPECT_GE(failures(100, 1, 1, 1), 12);
  // Rises alone get half of the promised rate, which gives 0.5 in 100.
  EXPECT_LE(failures(100, 3, 3, 1), 2);
  EXPECT_LE(failures(100, 5, 5, 1), 2);
  EXPECT_LE(failures(100, 5, 1, 1), 2);
  // The first function has 63% of the cost, so this adds 19% to the whole.
  EXPECT_GE(failures(50, 5, 5, 1.3), 45);
}

TEST(Diff, RunsThatAgreeExactlyStillHaveSamplingNoise) {
  const profile::Profile less = test::profile_of({"app;f 100"});
  const profile::Profile more = test::profile_of({"app;f 110"});
  const std::vector<DiffRun> before(3, {&less});
  const std::vector<DiffRun> after(2, {&more});
  EXPECT_THAT(changes_in(compare_runs(before, after, {})), ElementsAre("f 100000 110000"));
}

TEST(Diff, SaysWhenEverythingMovedTogether) {
  const std::vector<std::string_view> before = {"app;main;a 6000", "app;main;b 3000", "app;main;c 1000"};
  const std::vector<std::string_view> slower = {"app;main;a 6700", "app;main;b 3300", "app;main;c 1130"};
  EXPECT_TRUE(diff_of(before, slower).moved_together);
  EXPECT_TRUE(diff_of(slower, before, {.children = true}).moved_together);
  EXPECT_FALSE(diff_of(before, before).moved_together);
  EXPECT_FALSE(diff_of(before, {"app;main;a 6600", "app;main;b 3000", "app;main;c 1000"}).moved_together);
  EXPECT_FALSE(diff_of(before, {"app;main;a 6600", "app;main;b 3300", "app;main;c 2000"}).moved_together);
  EXPECT_FALSE(diff_of({"app;main;a 6000"}, {"app;main;a 9000"}, {.children = true}).moved_together);
}

}  // namespace
}  // namespace scorch::analysis
