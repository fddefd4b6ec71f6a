// Recordings of hybrid processors as perf writes them, which note nothing of what belongs together.
#include <gmock/gmock.h>

#include "sources/ingest/loaded.h"
#include "support/needs.h"

namespace scorch::ingest {
namespace {

using testing::ElementsAre;

constexpr uint32_t big_type = 4;
constexpr uint32_t little_type = 10;

records::Event event_of_pmu(std::string name, uint32_t type, uint64_t config) {
  records::Event event = test::RecordingBuilder::event(std::move(name));
  event.attr.type = type;
  event.attr.config = config;
  return event;
}

records::Event generic_event_on(uint32_t pmu, std::string name, uint64_t config = PERF_COUNT_HW_CPU_CYCLES) {
  return event_of_pmu(std::move(name), PERF_TYPE_HARDWARE, uint64_t{pmu} << 32 | config);
}

/// The nth event has one sample, of the period 2 to the n.
test::RecordingBuilder hybrid_recording(const std::vector<records::Event>& events, const std::string& big = "cpu_core",
                                        const std::string& little = "cpu_atom") {
  test::RecordingBuilder builder(events);
  builder.features.pmu_names = {{big_type, big}, {little_type, little}};
  for (size_t index = 0; index < events.size(); ++index) {
    builder.use_event(index).sample(7, {0x1000}, uint64_t{1} << index);
  }
  return builder;
}

std::vector<std::string> names_and_periods(const profile::Profile& profile) {
  std::vector<std::string> texts;
  for (const profile::Event& event : profile.events) {
    texts.push_back(fmt::format("{} {}", event.name, event.total.period));
  }
  return texts;
}

TEST(CoreKinds, GenericEventsAddUpWhateverTheirNames) {
  records::Event user_only = generic_event_on(little_type, "cpu_atom/cycles/u");
  user_only.attr.exclude_kernel = 1;
  const profile::Profile profile = loaded(hybrid_recording(
      {generic_event_on(big_type, "cpu_core/cycles/P"), generic_event_on(big_type, "big", PERF_COUNT_HW_INSTRUCTIONS),
       user_only, generic_event_on(little_type, "cpu_atom/cycles/P"),
       generic_event_on(little_type, "little", PERF_COUNT_HW_INSTRUCTIONS), test::RecordingBuilder::event("big")}));
  EXPECT_THAT(names_and_periods(profile), ElementsAre("cycles:P 9", "big+little 18", "cpu_atom/cycles/u 4", "big 32"));
  // By this, a diff matches it with the cycles of a processor of equal cores.
  EXPECT_EQ(profile.events[EventId{}].standard_name, "cycles:");

  std::map<std::string_view, uint64_t> periods;
  for (const profile::Entry& entry : profile.entries) {
    periods[profile.attributes.column(profile::attribute::pmu).text(entry.attributes)] += entry.weight.period;
  }
  EXPECT_THAT(periods, ElementsAre(std::pair("", 32U), std::pair("cpu_atom", 28U), std::pair("cpu_core", 3U)));
}

TEST(CoreKinds, EventsOfThePmusGoByTheirTermsOrElseTheirCodes) {
  const auto recording = hybrid_recording(
      {event_of_pmu("cpu_core/mem-loads,ldlat=30/P", big_type, 0x1cd),
       event_of_pmu("cpu_atom/mem-loads,ldlat=30/P", little_type, 0x5d0), event_of_pmu("mine", big_type, 0xc0),
       event_of_pmu("mine", little_type, 0xc0), event_of_pmu("cpu_core/one/", big_type, 0x71),
       event_of_pmu("cpu_atom/other/", little_type, 0x71)});
  EXPECT_THAT(names_and_periods(loaded(recording)),
              ElementsAre("mem-loads/ldlat=30/P 3", "mine 12", "cpu_core/one/ 16", "cpu_atom/other/ 32"));
}

TEST(CoreKinds, ArmsClustersAddUpAndOtherPmusDoNot) {
  const auto periods_on = [](const std::string& one, const std::string& other) {
    const std::vector events = {event_of_pmu(one + "/event=0x11/", big_type, 0x11),
                                event_of_pmu(other + "/event=0x11/", little_type, 0x11)};
    return names_and_periods(loaded(hybrid_recording(events, one, other)));
  };
  EXPECT_THAT(periods_on("armv8_cortex_a72", "armv8_cortex_a53"), ElementsAre("cpu/event=0x11/ 3"));
  EXPECT_THAT(periods_on("ibs_op", "ibs_fetch"), testing::SizeIs(2));
}

TEST(CoreKinds, EventThatWasAskedForTwiceHasTwoSums) {
  const records::Event big = generic_event_on(big_type, "cpu_core/cycles/");
  const records::Event little = generic_event_on(little_type, "cpu_atom/cycles/");
  const auto recording = hybrid_recording({big, big, little, little});
  EXPECT_THAT(names_and_periods(loaded(recording)), ElementsAre("cycles 5", "cycles 10"));
  EXPECT_THAT(names_and_periods(loaded(recording, {}, {.events = {"cpu_atom/cycles/"}})),
              ElementsAre("cpu_core/cycles/ 0", "cpu_core/cycles/ 0", "cpu_atom/cycles/ 4", "cpu_atom/cycles/ 8"));
}

TEST(CoreKinds, DerivedEventsAddUpToo) {
  std::vector events = {generic_event_on(big_type, "cpu_core/cycles/"),
                        generic_event_on(little_type, "cpu_atom/cycles/")};
  for (records::Event& event : events) {
    event.attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
  }
  test::RecordingBuilder builder(events);
  builder.features.pmu_names = {{big_type, "cpu_core"}, {little_type, "cpu_atom"}};
  for (const size_t event : {0U, 1U, 1U}) {
    builder.use_event(event).sample(
        {.level = CpuLevel::user, .pid = 7, .tid = 7, .address = 0x5000, .period = 1, .data_source = PERF_MEM_OP_LOAD});
  }
  const profile::Profile profile = loaded(builder, {.subject = profile::Subject::memory});
  EXPECT_THAT(names_and_periods(profile), ElementsAre("cycles 3", "cycles:accesses 3"));
  EXPECT_EQ(profile.events[EventId{1}].derived_from, EventId{0});
}

TEST(CoreKinds, OfARealRecordingAddUp) {
  SKIP_WITHOUT(corpus());
  Recording recording =
      test::must(Recording::open({.path = test::corpus_folder().value_or("") + "/files/q-hybrid-5.15.data"}));
  // `perf evlist` has cpu_core/cycles:ppp/, cpu_atom/cycles:ppp/ and dummy:HG, and `perf report` gives the period.
  EXPECT_THAT(names_and_periods(test::must(load_profile(recording, {}))),
              ElementsAre("cycles:ppp 7048948", "dummy:HG 0"));
}

}  // namespace
}  // namespace scorch::ingest
