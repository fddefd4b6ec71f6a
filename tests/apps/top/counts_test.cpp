#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "apps/top/decay.h"
#include "apps/top/event_numbers.h"
#include "apps/top/sample_rates.h"
#include "support/profiles.h"

namespace scorch::top {
namespace {

using profile::Profile;
using test::profile_of;

std::map<std::string, profile::Weight> weights_by_function(const Profile& profile) {
  std::map<std::string, profile::Weight> weights;
  for (const profile::Entry& entry : profile.entries) {
    weights[std::string(profile.functions[profile.locations[entry.leaf].symbol].name)] += entry.weight;
  }
  return weights;
}

TEST(DecayTest, TakesAnEighthHoweverTheSamplesAreSpread) {
  std::vector<std::string> lines{"app;main;tight 800"};
  for (int index = 0; index < 400; ++index) {
    lines.push_back(fmt::format("app/1/{};main;spread+{} 1", index % 7, index));
  }
  const Profile earlier = profile_of({lines.begin(), lines.end()});
  for (uint64_t round = 0; round < 8; ++round) {
    auto weights = weights_by_function(combined(earlier, decayed_entries(earlier, round), profile_of({"app;tight 5"})));
    EXPECT_EQ(weights["tight"], (profile::Weight{705, 705'000}));
    EXPECT_EQ(weights["spread"], (profile::Weight{350, 350'000}));
  }
}

TEST(DecayTest, KeepsTheKindOfCore) {
  const Profile earlier = profile_of({"app;work 3,pmu=cpu_atom"});
  const Profile sum =
      combined(earlier, earlier.entries, profile_of({"app;work 1,pmu=cpu_core", "app;work 2,pmu=cpu_atom"}));
  std::map<std::string_view, uint64_t> samples;
  for (const profile::Entry& entry : sum.entries) {
    samples[sum.attributes.column(profile::attribute::pmu).text(entry.attributes)] += entry.weight.samples;
  }
  EXPECT_THAT(samples, testing::ElementsAre(std::pair("cpu_atom", 5U), std::pair("cpu_core", 1U)));
}

TEST(DecayTest, ForgetsProcessesThatHaveGone) {
  Profile counts = profile_of({"app;steady 100"});
  for (uint64_t round = 0; round < 300; ++round) {
    const std::string brief = fmt::format("job/{0}/{0};bin{0}!main;bin{0}!f{0} 2", round);
    Profile fresh = profile_of({"app;steady 100", brief});
    fresh.health.lost_samples = 1;
    counts = combined(counts, decayed_entries(counts, round), fresh);
    ASSERT_LT(counts.threads.size() + counts.modules.size() + counts.locations.size() + counts.stacks.size(), 100U);
  }
  EXPECT_NEAR(static_cast<double>(weights_by_function(counts)["steady"].samples), 800, 8);
  EXPECT_EQ(counts.health.lost_samples, 300U);
}

TEST(DecayTest, KeepsWhatAnnotationNeeds) {
  Profile earlier = profile_of({"app;f@a.c:7+16 1"});
  profile::Location& location = *earlier.locations.begin();
  location.link_address = LinkAddress{0x401010};
  location.symbol_offset = 16;
  location.symbol_size = 99;
  const Profile sum = combined(earlier, earlier.entries, {.events = earlier.events});
  const profile::Location& copy = sum.locations[sum.entries.at(0).leaf];
  EXPECT_EQ(std::tuple(raw(copy.link_address), copy.symbol_offset, copy.symbol_size), std::tuple(0x401010U, 16U, 99U));
  EXPECT_EQ(sum.frames[copy.first_frame].line, 7U);
}

TEST(SampleRatesTest, IdleIsOneShareAndInterruptsKeepTheirRows) {
  const auto interval = [] {
    return profile_of({"swapper/0/0;kernel!pv_native_safe_halt 50", "swapper/0/0;kernel!intel_idle 10",
                       "swapper/0/0;kernel!handle_irq 5", "app/7/7;kernel!idle_cpu 5", "app/7/7;work 30"});
  };
  EXPECT_EQ(rates_text({"all", "", true}, measure_rates(interval(), 2), 3),
            "all: 50 samples/s, kernel 10.0%, idle 60.0%, lost 3");
  const auto rows = [&](bool hide_kernel, bool hide_user) {
    Profile profile = interval();
    drop_hidden(profile, hide_kernel, hide_user);
    return weights_by_function(profile);
  };
  using testing::ElementsAre;
  using testing::Key;
  EXPECT_THAT(rows(false, false), ElementsAre(Key("handle_irq"), Key("idle_cpu"), Key("work")));
  EXPECT_THAT(rows(true, false), ElementsAre(Key("work")));
  EXPECT_THAT(rows(false, true), ElementsAre(Key("handle_irq"), Key("idle_cpu")));
}

TEST(EventNumbersTest, NameOnlyWholeEvents) {
  EXPECT_EQ(with_event_names("0,1,{2,3}:u,4:k,5/period=3/,6"),
            "cycles,instructions,{cache-references,cache-misses}:u,branches:k,branch-misses/period=3/,bus-cycles");
  EXPECT_EQ(with_event_names("7,10,r3,cpu/event=1,2/"), "7,10,r3,cpu/event=1,2/");
}

}  // namespace
}  // namespace scorch::top
