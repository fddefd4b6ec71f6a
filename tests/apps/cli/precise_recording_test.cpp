// What `record` would ask of the kernel on machines that this one is not.
#include <gmock/gmock.h>

#include "apps/cli/sampling_options.h"
#include "perf/kernel/fake_machine.h"
#include "perf/kernel/open_event.h"
#include "sources/capture/plan.h"
#include "sources/capture/precise_events.h"
#include "sources/ingest/recording.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;

class PreciseRecording : public testing::Test {
 protected:
  void add_ibs(FakeMachine::Files more = {}) const {
    machine_.add_core("cpu", 4);
    machine_.add_pmu("ibs_fetch", 10, {{"format/rand_en", "config:57"}, {"format/l3missonly", "config:59"}});
    more.insert(
        {{"format/cnt_ctl", "config:19"}, {"format/l3missonly", "config:16"}, {"format/ldlat", "config1:0-11"}});
    machine_.add_pmu("ibs_op", 11, more);
  }

  std::vector<kernel::EventSpec> planned(const cli::SamplingOptions& options) const {
    const capture::CaptureOptions capture = must(cli::complete_sampling(options, machine_.roots()));
    std::vector<kernel::EventSpec> specs;
    for (const capture::EventRequest& request : capture.events) {
      specs.push_back(capture::sampling_spec(request, nullptr, capture, {}));
    }
    return specs;
  }

  std::string refusal(const cli::SamplingOptions& options) const {
    const auto capture = cli::complete_sampling(options, machine_.roots());
    return capture ? "accepted" : capture.error().message;
  }

  FakeMachine machine_;
};

TEST_F(PreciseRecording, IbsTermsGoWhereTheManualSays) {
  add_ibs();
  const auto specs =
      planned({.capture = {.period = 100'007},
               .event_lists = {"ibs_op/cnt_ctl=1,l3missonly=1,ldlat=256/,ibs_fetch/rand_en=1,period=32/"}});
  ASSERT_EQ(specs.size(), 2U);
  EXPECT_EQ(specs[0].attr.type, 11U);
  EXPECT_EQ(specs[0].attr.config, 0x90000U);
  EXPECT_EQ(specs[0].attr.config1, 256U);
  EXPECT_EQ(specs[0].attr.sample_period, 100'000U);
  EXPECT_EQ(specs[1].attr.config, uint64_t{1} << 57);
  EXPECT_EQ(specs[1].attr.sample_period, 32U);
  for (const kernel::EventSpec& spec : specs) {
    const perf_event_attr& attr = spec.attr;
    EXPECT_TRUE((attr.sample_type & PERF_SAMPLE_RAW) && (attr.sample_type & PERF_SAMPLE_PERIOD));
    EXPECT_FALSE(attr.freq || attr.exclude_guest || attr.exclude_hv || attr.exclude_kernel);
  }
}

TEST_F(PreciseRecording, WhatIbsCannotDoIsExplained) {
  add_ibs();
  EXPECT_THAT(refusal({.capture = {.period = 143}, .event_lists = {"ibs_op//"}}), HasSubstr("period is 144"));
  EXPECT_THAT(refusal({.event_lists = {"ibs_fetch/period=15/"}}), HasSubstr("period is 16"));
  EXPECT_THAT(refusal({.event_lists = {"ibs_op/ldlat=64/"}}), HasSubstr("128 to 2048"));
  EXPECT_THAT(refusal({.event_lists = {"ibs_op//H"}}), HasSubstr("Leave out G, H and I"));

  const auto explained = [&](const char* event, Pid tid) {
    return kernel::explain_refusal(planned({.event_lists = {event}}).front(), {.tid = tid}, EINVAL, {});
  };
  EXPECT_THAT(explained("ibs_op//u", -1), HasSubstr("cannot leave out a privilege level"));
  EXPECT_THAT(explained("ibs_op//", 7), HasSubstr("before Linux 6.2"));
}

TEST_F(PreciseRecording, IbsLeavesOutTheKernelInSoftware) {
  add_ibs({{"format/swfilt", "config2:0"}});
  EXPECT_EQ(planned({.event_lists = {"ibs_op//u"}}).front().attr.config2, 1U);
  kernel::EventSpec spec = planned({.memory = true}).front();
  EXPECT_EQ(spec.name, "ibs_op//");
  EXPECT_EQ(spec.attr.config2, 0U);
  ASSERT_TRUE(kernel::weaken(spec, EACCES));
  EXPECT_EQ(spec.attr.config2, 1U);
}

TEST_F(PreciseRecording, MemTakesLoadsAndStoresOfEachKindOfCore) {
  const std::pair stores("events/mem-stores", "event=0xcd,umask=0x2");
  machine_.add_core("cpu_core", 4, {{"cpus", "0-3"}, {"events/mem-loads-aux", "event=0x03,umask=0x82"}, stores});
  machine_.add_core("cpu_atom", 8, {{"cpus", "4-5"}, stores});
  std::vector<std::string> seen;
  for (const kernel::EventSpec& spec : planned({.memory = true})) {
    const perf_event_attr& attr = spec.attr;
    seen.push_back(fmt::format("{} {:x} {}{}{}", attr.type, attr.config, attr.config1,
                               spec.highest_precision ? " precise" : "", spec.follows_leader ? " follows" : ""));
    EXPECT_EQ(attr.sample_type & (capture::memory_fields | PERF_SAMPLE_CALLCHAIN), capture::memory_fields);
  }
  EXPECT_THAT(seen, testing::UnorderedElementsAre("4 8203 0", "4 1cd 30 precise follows", "4 2cd 0 precise",
                                                  "8 1cd 30 precise", "8 2cd 0 precise"));
}

TEST_F(PreciseRecording, MemWithoutTheHardwareOffersPageFaults) {
  EXPECT_THAT(refusal({.memory = true}), HasSubstr("no hardware counters"));
  machine_.add_pmu("cpu", 4, {});
  EXPECT_THAT(refusal({.memory = true}), testing::AllOf(HasSubstr("neither"), HasSubstr("-e page-faults -c 1 -d")));
}

TEST_F(PreciseRecording, FilesSayWhatDecodingIbsNeeds) {
  SKIP_WITHOUT_SAMPLING();
  add_ibs({{"caps/zen4_ibs_extensions", "1"}});
  const ScratchFolder folder;
  output_of(scorch({"record", "-e", "page-faults", "--", "true"}),
            {.folder = folder.path(), .environment = {"SYSFS_PATH=" + machine_.roots().sysfs}});
  const ingest::Recording recording = must(ingest::Recording::open({.path = folder / "perf.data"}));
  const perfdata::Features& features = recording.header().features;
  EXPECT_EQ(features.pmu_names.at(11), "ibs_op");
  EXPECT_EQ(features.pmu_capabilities.at("ibs_op").at("zen4_ibs_extensions"), "1");
  EXPECT_EQ(features.cpu_id.empty(), host_architecture != Architecture::x86_64);
}

}  // namespace
}  // namespace scorch::test
